/**
 * Every method of the Mu client API, in the order of the C function tables. The C binding, the header and
 * the `@uvm.meta.*` and `@uvm.irbuilder.*` instructions all derive from these rows.
 *
 * A row lists the C parameters that follow the receiver, and then the result. A mark after a type says:
 *
 *     ?     it may be null or `MU_NO_ID`
 *     []    an array, which its length follows
 *     [&]   an array that shares the length of the next
 *     !     a place for a result
 */
const VM = {
  new_context: '-> MuCtx*',
  id_of: 'MuName name -> MuID',
  name_of: 'MuID id -> MuName',
  set_trap_handler: 'MuTrapHandler? handler, MuCPtr userdata',
  make_boot_image: 'MuID[] whitelist, MuCString path',
  execute: '',
  get_mu_error_ptr: '-> int*',
};
const CONTEXT = {
  id_of: VM.id_of,
  name_of: VM.name_of,
  close_context: '',
  load_bundle: 'char[] text',
  load_hail: 'char[] text',
  handle_from_sint8: 'int8_t value, int bits -> MuIntValue',
  handle_from_uint8: 'uint8_t value, int bits -> MuIntValue',
  handle_from_sint16: 'int16_t value, int bits -> MuIntValue',
  handle_from_uint16: 'uint16_t value, int bits -> MuIntValue',
  handle_from_sint32: 'int32_t value, int bits -> MuIntValue',
  handle_from_uint32: 'uint32_t value, int bits -> MuIntValue',
  handle_from_sint64: 'int64_t value, int bits -> MuIntValue',
  handle_from_uint64: 'uint64_t value, int bits -> MuIntValue',
  handle_from_uint64s: 'uint64_t[] words, int bits -> MuIntValue',
  handle_from_float: 'float value -> MuFloatValue',
  handle_from_double: 'double value -> MuDoubleValue',
  handle_from_ptr: 'MuID type, MuCPtr address -> MuUPtrValue',
  handle_from_fp: 'MuID type, MuCFP address -> MuUFPValue',
  handle_to_sint8: 'MuIntValue value -> int8_t',
  handle_to_uint8: 'MuIntValue value -> uint8_t',
  handle_to_sint16: 'MuIntValue value -> int16_t',
  handle_to_uint16: 'MuIntValue value -> uint16_t',
  handle_to_sint32: 'MuIntValue value -> int32_t',
  handle_to_uint32: 'MuIntValue value -> uint32_t',
  handle_to_sint64: 'MuIntValue value -> int64_t',
  handle_to_uint64: 'MuIntValue value -> uint64_t',
  handle_to_float: 'MuFloatValue value -> float',
  handle_to_double: 'MuDoubleValue value -> double',
  handle_to_ptr: 'MuUPtrValue value -> MuCPtr',
  handle_to_fp: 'MuUFPValue value -> MuCFP',
  handle_from_const: 'MuID id -> MuValue',
  handle_from_global: 'MuID id -> MuIRefValue',
  handle_from_func: 'MuID id -> MuFuncRefValue',
  handle_from_expose: 'MuID id -> MuValue',
  delete_value: 'MuValue value',
  ref_eq: 'MuGenRefValue left, MuGenRefValue right -> MuBool',
  ref_ult: 'MuIRefValue left, MuIRefValue right -> MuBool',
  extract_value: 'MuStructValue whole, int field -> MuValue',
  insert_value: 'MuStructValue whole, int field, MuValue part -> MuStructValue',
  extract_element: 'MuSeqValue whole, MuIntValue index -> MuValue',
  insert_element: 'MuSeqValue whole, MuIntValue index, MuValue part -> MuSeqValue',
  new_fixed: 'MuID type -> MuRefValue',
  new_hybrid: 'MuID type, MuIntValue length -> MuRefValue',
  refcast: 'MuGenRefValue value, MuID type -> MuGenRefValue',
  get_iref: 'MuRefValue object -> MuIRefValue',
  get_field_iref: 'MuIRefValue place, int field -> MuIRefValue',
  get_elem_iref: 'MuIRefValue place, MuIntValue index -> MuIRefValue',
  shift_iref: 'MuIRefValue place, MuIntValue distance -> MuIRefValue',
  get_var_part_iref: 'MuIRefValue place -> MuIRefValue',
  load: 'MuMemOrd order, MuIRefValue place -> MuValue',
  store: 'MuMemOrd order, MuIRefValue place, MuValue value',
  cmpxchg: `MuMemOrd on_success, MuMemOrd on_failure, MuBool is_weak, MuIRefValue place,
    MuValue expected, MuValue desired, MuBool! succeeded -> MuValue`,
  atomicrmw: 'MuMemOrd order, MuAtomicRMWOptr operation, MuIRefValue place, MuValue operand -> MuValue',
  fence: 'MuMemOrd order',
  new_stack: 'MuFuncRefValue func -> MuStackRefValue',
  new_thread_nor: 'MuStackRefValue stack, MuRefValue? local, MuValue[] values -> MuThreadRefValue',
  new_thread_exc: 'MuStackRefValue stack, MuRefValue? local, MuRefValue exception -> MuThreadRefValue',
  kill_stack: 'MuStackRefValue stack',
  set_threadlocal: 'MuThreadRefValue thread, MuRefValue local',
  get_threadlocal: 'MuThreadRefValue thread -> MuRefValue',
  new_cursor: 'MuStackRefValue stack -> MuFCRefValue',
  next_frame: 'MuFCRefValue cursor',
  copy_cursor: 'MuFCRefValue cursor -> MuFCRefValue',
  close_cursor: 'MuFCRefValue cursor',
  cur_func: 'MuFCRefValue cursor -> MuID',
  cur_func_ver: 'MuFCRefValue cursor -> MuID',
  cur_inst: 'MuFCRefValue cursor -> MuID',
  dump_keepalives: 'MuFCRefValue cursor, MuValue! values',
  pop_frames_to: 'MuFCRefValue cursor',
  push_frame: 'MuStackRefValue stack, MuFuncRefValue func',
  tr64_is_fp: 'MuTagRef64Value value -> MuBool',
  tr64_is_int: 'MuTagRef64Value value -> MuBool',
  tr64_is_ref: 'MuTagRef64Value value -> MuBool',
  tr64_to_fp: 'MuTagRef64Value value -> MuDoubleValue',
  tr64_to_int: 'MuTagRef64Value value -> MuIntValue',
  tr64_to_ref: 'MuTagRef64Value value -> MuRefValue',
  tr64_to_tag: 'MuTagRef64Value value -> MuIntValue',
  tr64_from_fp: 'MuDoubleValue value -> MuTagRef64Value',
  tr64_from_int: 'MuIntValue value -> MuTagRef64Value',
  tr64_from_ref: 'MuRefValue object, MuIntValue tag -> MuTagRef64Value',
  enable_watchpoint: 'MuWPID watchpoint',
  disable_watchpoint: 'MuWPID watchpoint',
  pin: 'MuValue place -> MuUPtrValue',
  unpin: 'MuValue place',
  expose: 'MuFuncRefValue func, MuCallConv convention, MuIntValue cookie -> MuValue',
  unexpose: 'MuCallConv convention, MuValue exposed',
  new_ir_builder: '-> MuIRBuilder*',
};
const ID = 'MuID id';
const RESULT = 'MuID id, MuID result';
const RESULTS = 'MuID id, MuID[] results';
const TYPED_RESULTS = 'MuID[&] results, MuTypeNode[] types';
const CALLEE = 'MuFuncSigNode sig, MuVarNode callee, MuVarNode[] args';
const REFERENT = `${RESULT}, MuBool is_ptr, MuTypeNode referent`;
const EXC = 'MuExcClause? exc';
const KEEP = 'MuKeepaliveClause? keep';
const ALLOCATION = `${RESULT}, MuTypeNode type, ${EXC}`;
const HYBRID_ALLOCATION = `${RESULT}, MuTypeNode type, MuTypeNode length_type, MuVarNode length, ${EXC}`;
const ELEMENT = `${RESULT}, MuTypeNode type, MuTypeNode index_type, MuVarNode whole, MuVarNode index`;
const BUILDER = {
  load: '',
  abort: '',
  gen_sym: 'MuCString? name -> MuID',
  new_type_int: `${ID}, int bits`,
  new_type_float: ID,
  new_type_double: ID,
  new_type_uptr: `${ID}, MuTypeNode referent`,
  new_type_ufuncptr: `${ID}, MuFuncSigNode sig`,
  new_type_struct: `${ID}, MuTypeNode[] fields`,
  new_type_hybrid: `${ID}, MuTypeNode[] fields, MuTypeNode element`,
  new_type_array: `${ID}, MuTypeNode element, uint64_t length`,
  new_type_vector: `${ID}, MuTypeNode element, uint64_t length`,
  new_type_void: ID,
  new_type_ref: `${ID}, MuTypeNode referent`,
  new_type_iref: `${ID}, MuTypeNode referent`,
  new_type_weakref: `${ID}, MuTypeNode referent`,
  new_type_funcref: `${ID}, MuFuncSigNode sig`,
  new_type_tagref64: ID,
  new_type_threadref: ID,
  new_type_stackref: ID,
  new_type_framecursorref: ID,
  new_type_irbuilderref: ID,
  new_funcsig: `${ID}, MuTypeNode[] params, MuTypeNode[] results`,
  new_const_int: `${ID}, MuTypeNode type, uint64_t value`,
  new_const_int_ex: `${ID}, MuTypeNode type, uint64_t[] words`,
  new_const_float: `${ID}, MuTypeNode type, float value`,
  new_const_double: `${ID}, MuTypeNode type, double value`,
  new_const_null: `${ID}, MuTypeNode type`,
  new_const_seq: `${ID}, MuTypeNode type, MuGlobalVarNode[] members`,
  new_const_extern: `${ID}, MuTypeNode type, MuCString symbol`,
  new_global_cell: `${ID}, MuTypeNode type`,
  new_func: `${ID}, MuFuncSigNode sig`,
  new_exp_func: `${ID}, MuFuncNode func, MuCallConv convention, MuConstNode cookie`,
  new_func_ver: `${ID}, MuFuncNode func, MuBBNode[] blocks`,
  new_bb: `${ID}, MuID[&] params, MuTypeNode[] types, MuID? exception, MuInstNode[] instructions`,
  new_dest_clause: `${ID}, MuBBNode block, MuVarNode[] args`,
  new_exc_clause: `${ID}, MuDestClause normal, MuDestClause exceptional`,
  new_keepalive_clause: `${ID}, MuLocalVarNode[] variables`,
  new_csc_ret_with: `${ID}, MuTypeNode[] types`,
  new_csc_kill_old: ID,
  new_nsc_pass_values: `${ID}, MuTypeNode[&] types, MuVarNode[] values`,
  new_nsc_throw_exc: `${ID}, MuVarNode exception`,
  new_binop: `${RESULT}, MuBinOptr operation, MuTypeNode type, MuVarNode left, MuVarNode right, ${EXC}`,
  new_cmp: `${RESULT}, MuCmpOptr operation, MuTypeNode type, MuVarNode left, MuVarNode right`,
  new_conv: `${RESULT}, MuConvOptr operation, MuTypeNode from, MuTypeNode to, MuVarNode value`,
  new_select: `${RESULT}, MuTypeNode condition_type, MuTypeNode type, MuVarNode condition,
    MuVarNode if_true, MuVarNode if_false`,
  new_branch: `${ID}, MuDestClause destination`,
  new_branch2: `${ID}, MuVarNode condition, MuDestClause if_true, MuDestClause if_false`,
  new_switch: `${ID}, MuTypeNode type, MuVarNode value, MuDestClause otherwise,
    MuConstNode[&] cases, MuDestClause[] destinations`,
  new_call: `${RESULTS}, ${CALLEE}, ${EXC}, ${KEEP}`,
  new_tailcall: `${ID}, ${CALLEE}`,
  new_ret: `${ID}, MuVarNode[] values`,
  new_throw: `${ID}, MuVarNode exception`,
  new_extractvalue: `${RESULT}, MuTypeNode type, int field, MuVarNode whole`,
  new_insertvalue: `${RESULT}, MuTypeNode type, int field, MuVarNode whole, MuVarNode part`,
  new_extractelement: ELEMENT,
  new_insertelement: `${ELEMENT}, MuVarNode part`,
  new_shufflevector: `${RESULT}, MuTypeNode type, MuTypeNode mask_type, MuVarNode first, MuVarNode second,
    MuVarNode mask`,
  new_new: ALLOCATION,
  new_newhybrid: HYBRID_ALLOCATION,
  new_alloca: ALLOCATION,
  new_allocahybrid: HYBRID_ALLOCATION,
  new_getiref: `${RESULT}, MuTypeNode referent, MuVarNode object`,
  new_getfieldiref: `${REFERENT}, int field, MuVarNode place`,
  new_getelemiref: `${REFERENT}, MuTypeNode index_type, MuVarNode place, MuVarNode index`,
  new_shiftiref: `${REFERENT}, MuTypeNode distance_type, MuVarNode place, MuVarNode distance`,
  new_getvarpartiref: `${REFERENT}, MuVarNode place`,
  new_load: `${RESULT}, MuBool is_ptr, MuMemOrd order, MuTypeNode referent, MuVarNode place, ${EXC}`,
  new_store: `${ID}, MuBool is_ptr, MuMemOrd order, MuTypeNode referent, MuVarNode place, MuVarNode value,
    ${EXC}`,
  new_cmpxchg: `${RESULT}, MuID succeeded, MuBool is_ptr, MuBool is_weak, MuMemOrd on_success,
    MuMemOrd on_failure, MuTypeNode referent, MuVarNode place, MuVarNode expected, MuVarNode desired, ${EXC}`,
  new_atomicrmw: `${RESULT}, MuBool is_ptr, MuMemOrd order, MuAtomicRMWOptr operation, MuTypeNode referent,
    MuVarNode place, MuVarNode operand, ${EXC}`,
  new_fence: `${ID}, MuMemOrd order`,
  new_trap: `${ID}, ${TYPED_RESULTS}, ${EXC}, ${KEEP}`,
  new_watchpoint: `${ID}, MuWPID watchpoint, ${TYPED_RESULTS}, MuDestClause disabled, MuDestClause enabled,
    MuDestClause? exceptional, ${KEEP}`,
  new_wpbranch: `${ID}, MuWPID watchpoint, MuDestClause disabled, MuDestClause enabled`,
  new_ccall: `${RESULTS}, MuCallConv convention, MuTypeNode callee_type, ${CALLEE}, ${EXC}, ${KEEP}`,
  new_newthread: `${RESULT}, MuVarNode stack, MuVarNode? local, MuNewStackClause resumption, ${EXC}`,
  new_swapstack: `${RESULTS}, MuVarNode stack, MuCurStackClause suspension, MuNewStackClause resumption,
    ${EXC}, ${KEEP}`,
  new_comminst: `${RESULTS}, MuCommInst opcode, MuFlag[] flags, MuTypeNode[] types, MuFuncSigNode[] sigs,
    MuVarNode[] args, ${EXC}, ${KEEP}`,
};
const TABLES = { MuVM: VM, MuCtx: CONTEXT, MuIRBuilder: BUILDER };
const MODES = {
  '': 'plain',
  '?': 'optional',
  '[]': 'array',
  '[&]': 'array',
  '!': 'out',
};
function paramsOf(list) {
  return [...list.matchAll(/(\w+)(\S*) (\w+)/g)].flatMap(([, type, mark, name]) => {
    const param = { type, name, mode: MODES[mark] };
    return mark === '[]' ? [param, { type: 'MuArraySize', name: `n_${name}`, mode: 'length' }] : [param];
  });
}
export function apiMethod(owner, name) {
  const [params, result = 'void'] = TABLES[owner][name].split('-> ');
  const camelName = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return { owner, name, camelName, params: paramsOf(params), result };
}
export function methodNames(owner) {
  return Object.keys(TABLES[owner]);
}
export function apiMethods(owner) {
  return methodNames(owner).map((name) => apiMethod(owner, name));
}
//# sourceMappingURL=methods.js.map
