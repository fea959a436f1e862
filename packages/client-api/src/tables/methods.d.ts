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
declare const TABLES: {
  readonly MuVM: {
    new_context: string;
    id_of: string;
    name_of: string;
    set_trap_handler: string;
    make_boot_image: string;
    execute: string;
    get_mu_error_ptr: string;
  };
  readonly MuCtx: {
    id_of: string;
    name_of: string;
    close_context: string;
    load_bundle: string;
    load_hail: string;
    handle_from_sint8: string;
    handle_from_uint8: string;
    handle_from_sint16: string;
    handle_from_uint16: string;
    handle_from_sint32: string;
    handle_from_uint32: string;
    handle_from_sint64: string;
    handle_from_uint64: string;
    handle_from_uint64s: string;
    handle_from_float: string;
    handle_from_double: string;
    handle_from_ptr: string;
    handle_from_fp: string;
    handle_to_sint8: string;
    handle_to_uint8: string;
    handle_to_sint16: string;
    handle_to_uint16: string;
    handle_to_sint32: string;
    handle_to_uint32: string;
    handle_to_sint64: string;
    handle_to_uint64: string;
    handle_to_float: string;
    handle_to_double: string;
    handle_to_ptr: string;
    handle_to_fp: string;
    handle_from_const: string;
    handle_from_global: string;
    handle_from_func: string;
    handle_from_expose: string;
    delete_value: string;
    ref_eq: string;
    ref_ult: string;
    extract_value: string;
    insert_value: string;
    extract_element: string;
    insert_element: string;
    new_fixed: string;
    new_hybrid: string;
    refcast: string;
    get_iref: string;
    get_field_iref: string;
    get_elem_iref: string;
    shift_iref: string;
    get_var_part_iref: string;
    load: string;
    store: string;
    cmpxchg: string;
    atomicrmw: string;
    fence: string;
    new_stack: string;
    new_thread_nor: string;
    new_thread_exc: string;
    kill_stack: string;
    set_threadlocal: string;
    get_threadlocal: string;
    new_cursor: string;
    next_frame: string;
    copy_cursor: string;
    close_cursor: string;
    cur_func: string;
    cur_func_ver: string;
    cur_inst: string;
    dump_keepalives: string;
    pop_frames_to: string;
    push_frame: string;
    tr64_is_fp: string;
    tr64_is_int: string;
    tr64_is_ref: string;
    tr64_to_fp: string;
    tr64_to_int: string;
    tr64_to_ref: string;
    tr64_to_tag: string;
    tr64_from_fp: string;
    tr64_from_int: string;
    tr64_from_ref: string;
    enable_watchpoint: string;
    disable_watchpoint: string;
    pin: string;
    unpin: string;
    expose: string;
    unexpose: string;
    new_ir_builder: string;
  };
  readonly MuIRBuilder: {
    load: string;
    abort: string;
    gen_sym: string;
    new_type_int: string;
    new_type_float: string;
    new_type_double: string;
    new_type_uptr: string;
    new_type_ufuncptr: string;
    new_type_struct: string;
    new_type_hybrid: string;
    new_type_array: string;
    new_type_vector: string;
    new_type_void: string;
    new_type_ref: string;
    new_type_iref: string;
    new_type_weakref: string;
    new_type_funcref: string;
    new_type_tagref64: string;
    new_type_threadref: string;
    new_type_stackref: string;
    new_type_framecursorref: string;
    new_type_irbuilderref: string;
    new_funcsig: string;
    new_const_int: string;
    new_const_int_ex: string;
    new_const_float: string;
    new_const_double: string;
    new_const_null: string;
    new_const_seq: string;
    new_const_extern: string;
    new_global_cell: string;
    new_func: string;
    new_exp_func: string;
    new_func_ver: string;
    new_bb: string;
    new_dest_clause: string;
    new_exc_clause: string;
    new_keepalive_clause: string;
    new_csc_ret_with: string;
    new_csc_kill_old: string;
    new_nsc_pass_values: string;
    new_nsc_throw_exc: string;
    new_binop: string;
    new_cmp: string;
    new_conv: string;
    new_select: string;
    new_branch: string;
    new_branch2: string;
    new_switch: string;
    new_call: string;
    new_tailcall: string;
    new_ret: string;
    new_throw: string;
    new_extractvalue: string;
    new_insertvalue: string;
    new_extractelement: string;
    new_insertelement: string;
    new_shufflevector: string;
    new_new: string;
    new_newhybrid: string;
    new_alloca: string;
    new_allocahybrid: string;
    new_getiref: string;
    new_getfieldiref: string;
    new_getelemiref: string;
    new_shiftiref: string;
    new_getvarpartiref: string;
    new_load: string;
    new_store: string;
    new_cmpxchg: string;
    new_atomicrmw: string;
    new_fence: string;
    new_trap: string;
    new_watchpoint: string;
    new_wpbranch: string;
    new_ccall: string;
    new_newthread: string;
    new_swapstack: string;
    new_comminst: string;
  };
};
export type ApiOwner = keyof typeof TABLES;
export interface ApiParam {
  /** The C type; of an array or a place for results, the element's. */
  readonly type: string;
  readonly name: string;
  /** A `length` is that of the arrays since the last one, and has no counterpart in TypeScript. */
  readonly mode: 'plain' | 'optional' | 'array' | 'length' | 'out';
}
export interface ApiMethod {
  readonly owner: ApiOwner;
  /** In C, and in TypeScript. */
  readonly name: string;
  readonly camelName: string;
  readonly params: readonly ApiParam[];
  readonly result: string;
}
export declare function apiMethod(owner: ApiOwner, name: string): ApiMethod;
export declare function methodNames(owner: ApiOwner): string[];
export declare function apiMethods(owner: ApiOwner): ApiMethod[];
