/* The Mu client API, as `muster host` serves it. `muster host --header` writes this file. */

#ifndef MUSTER_MUAPI_H
#define MUSTER_MUAPI_H
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void *MuValue;
typedef void *MuSeqValue;
typedef void *MuGenRefValue;
typedef void *MuIntValue;
typedef void *MuFloatValue;
typedef void *MuDoubleValue;
typedef void *MuUPtrValue;
typedef void *MuUFPValue;
typedef void *MuStructValue;
typedef void *MuArrayValue;
typedef void *MuVectorValue;
typedef void *MuRefValue;
typedef void *MuIRefValue;
typedef void *MuTagRef64Value;
typedef void *MuFuncRefValue;
typedef void *MuThreadRefValue;
typedef void *MuStackRefValue;
typedef void *MuFCRefValue;
typedef void *MuIBRefValue;
typedef void *MuCPtr;
typedef char *MuCString;
typedef char *MuName;
typedef int MuBool;
typedef uintptr_t MuArraySize;
typedef uint32_t MuID;
typedef uint32_t MuTypeNode;
typedef uint32_t MuFuncSigNode;
typedef uint32_t MuVarNode;
typedef uint32_t MuGlobalVarNode;
typedef uint32_t MuLocalVarNode;
typedef uint32_t MuConstNode;
typedef uint32_t MuFuncNode;
typedef uint32_t MuFuncVerNode;
typedef uint32_t MuBBNode;
typedef uint32_t MuInstNode;
typedef uint32_t MuDestClause;
typedef uint32_t MuExcClause;
typedef uint32_t MuKeepaliveClause;
typedef uint32_t MuCurStackClause;
typedef uint32_t MuNewStackClause;
typedef uint32_t MuWPID;
typedef uint32_t MuFlag;
typedef uint32_t MuTrapHandlerResult;
typedef uint32_t MuBinOptr;
typedef uint32_t MuCmpOptr;
typedef uint32_t MuConvOptr;
typedef uint32_t MuMemOrd;
typedef uint32_t MuAtomicRMWOptr;
typedef uint32_t MuCallConv;
typedef uint32_t MuCommInst;

typedef struct MuVM MuVM;
typedef struct MuCtx MuCtx;
typedef struct MuIRBuilder MuIRBuilder;

typedef void _MuCFP_Func();
typedef _MuCFP_Func *MuCFP;

typedef void _MuValuesFreer_Func(MuValue *values, MuCPtr freer_data);
typedef _MuValuesFreer_Func *MuValuesFreer;

typedef void _MuTrapHandler_Func(
    MuCtx *ctx, MuThreadRefValue thread, MuStackRefValue stack, MuWPID watchpoint,
    MuTrapHandlerResult *result, MuStackRefValue *new_stack, MuValue **values, MuArraySize *n_values,
    MuValuesFreer *freer, MuCPtr *freer_data, MuRefValue *exception, MuCPtr userdata);
typedef _MuTrapHandler_Func *MuTrapHandler;

#define MU_NO_ID ((MuID)0)

#define MU_THREAD_EXIT ((MuTrapHandlerResult)0x0)
#define MU_REBIND_PASS_VALUES ((MuTrapHandlerResult)0x1)
#define MU_REBIND_THROW_EXC ((MuTrapHandlerResult)0x2)

#define MU_BINOP_ADD ((MuBinOptr)0x1)
#define MU_BINOP_SUB ((MuBinOptr)0x2)
#define MU_BINOP_MUL ((MuBinOptr)0x3)
#define MU_BINOP_SDIV ((MuBinOptr)0x4)
#define MU_BINOP_SREM ((MuBinOptr)0x5)
#define MU_BINOP_UDIV ((MuBinOptr)0x6)
#define MU_BINOP_UREM ((MuBinOptr)0x7)
#define MU_BINOP_SHL ((MuBinOptr)0x8)
#define MU_BINOP_LSHR ((MuBinOptr)0x9)
#define MU_BINOP_ASHR ((MuBinOptr)0xa)
#define MU_BINOP_AND ((MuBinOptr)0xb)
#define MU_BINOP_OR ((MuBinOptr)0xc)
#define MU_BINOP_XOR ((MuBinOptr)0xd)
#define MU_BINOP_FADD ((MuBinOptr)0xb0)
#define MU_BINOP_FSUB ((MuBinOptr)0xb1)
#define MU_BINOP_FMUL ((MuBinOptr)0xb2)
#define MU_BINOP_FDIV ((MuBinOptr)0xb3)
#define MU_BINOP_FREM ((MuBinOptr)0xb4)

#define MU_CMP_EQ ((MuCmpOptr)0x20)
#define MU_CMP_NE ((MuCmpOptr)0x21)
#define MU_CMP_SGE ((MuCmpOptr)0x22)
#define MU_CMP_SGT ((MuCmpOptr)0x23)
#define MU_CMP_SLE ((MuCmpOptr)0x24)
#define MU_CMP_SLT ((MuCmpOptr)0x25)
#define MU_CMP_UGE ((MuCmpOptr)0x26)
#define MU_CMP_UGT ((MuCmpOptr)0x27)
#define MU_CMP_ULE ((MuCmpOptr)0x28)
#define MU_CMP_ULT ((MuCmpOptr)0x29)
#define MU_CMP_FFALSE ((MuCmpOptr)0xc0)
#define MU_CMP_FTRUE ((MuCmpOptr)0xc1)
#define MU_CMP_FUNO ((MuCmpOptr)0xc2)
#define MU_CMP_FUEQ ((MuCmpOptr)0xc3)
#define MU_CMP_FUNE ((MuCmpOptr)0xc4)
#define MU_CMP_FUGT ((MuCmpOptr)0xc5)
#define MU_CMP_FUGE ((MuCmpOptr)0xc6)
#define MU_CMP_FULT ((MuCmpOptr)0xc7)
#define MU_CMP_FULE ((MuCmpOptr)0xc8)
#define MU_CMP_FORD ((MuCmpOptr)0xc9)
#define MU_CMP_FOEQ ((MuCmpOptr)0xca)
#define MU_CMP_FONE ((MuCmpOptr)0xcb)
#define MU_CMP_FOGT ((MuCmpOptr)0xcc)
#define MU_CMP_FOGE ((MuCmpOptr)0xcd)
#define MU_CMP_FOLT ((MuCmpOptr)0xce)
#define MU_CMP_FOLE ((MuCmpOptr)0xcf)

#define MU_CONV_TRUNC ((MuConvOptr)0x30)
#define MU_CONV_ZEXT ((MuConvOptr)0x31)
#define MU_CONV_SEXT ((MuConvOptr)0x32)
#define MU_CONV_FPTRUNC ((MuConvOptr)0x33)
#define MU_CONV_FPEXT ((MuConvOptr)0x34)
#define MU_CONV_FPTOUI ((MuConvOptr)0x35)
#define MU_CONV_FPTOSI ((MuConvOptr)0x36)
#define MU_CONV_UITOFP ((MuConvOptr)0x37)
#define MU_CONV_SITOFP ((MuConvOptr)0x38)
#define MU_CONV_BITCAST ((MuConvOptr)0x39)
#define MU_CONV_REFCAST ((MuConvOptr)0x3a)
#define MU_CONV_PTRCAST ((MuConvOptr)0x3b)

#define MU_ORD_NOT_ATOMIC ((MuMemOrd)0x0)
#define MU_ORD_RELAXED ((MuMemOrd)0x1)
#define MU_ORD_CONSUME ((MuMemOrd)0x2)
#define MU_ORD_ACQUIRE ((MuMemOrd)0x3)
#define MU_ORD_RELEASE ((MuMemOrd)0x4)
#define MU_ORD_ACQ_REL ((MuMemOrd)0x5)
#define MU_ORD_SEQ_CST ((MuMemOrd)0x6)

#define MU_ARMW_XCHG ((MuAtomicRMWOptr)0x0)
#define MU_ARMW_ADD ((MuAtomicRMWOptr)0x1)
#define MU_ARMW_SUB ((MuAtomicRMWOptr)0x2)
#define MU_ARMW_AND ((MuAtomicRMWOptr)0x3)
#define MU_ARMW_NAND ((MuAtomicRMWOptr)0x4)
#define MU_ARMW_OR ((MuAtomicRMWOptr)0x5)
#define MU_ARMW_XOR ((MuAtomicRMWOptr)0x6)
#define MU_ARMW_MAX ((MuAtomicRMWOptr)0x7)
#define MU_ARMW_MIN ((MuAtomicRMWOptr)0x8)
#define MU_ARMW_UMAX ((MuAtomicRMWOptr)0x9)
#define MU_ARMW_UMIN ((MuAtomicRMWOptr)0xa)

#define MU_CC_DEFAULT ((MuCallConv)0x0)

#define MU_CI_UVM_NEW_STACK ((MuCommInst)0x201)
#define MU_CI_UVM_KILL_STACK ((MuCommInst)0x202)
#define MU_CI_UVM_THREAD_EXIT ((MuCommInst)0x203)
#define MU_CI_UVM_CURRENT_STACK ((MuCommInst)0x204)
#define MU_CI_UVM_SET_THREADLOCAL ((MuCommInst)0x205)
#define MU_CI_UVM_GET_THREADLOCAL ((MuCommInst)0x206)
#define MU_CI_UVM_TR64_IS_FP ((MuCommInst)0x211)
#define MU_CI_UVM_TR64_IS_INT ((MuCommInst)0x212)
#define MU_CI_UVM_TR64_IS_REF ((MuCommInst)0x213)
#define MU_CI_UVM_TR64_FROM_FP ((MuCommInst)0x214)
#define MU_CI_UVM_TR64_FROM_INT ((MuCommInst)0x215)
#define MU_CI_UVM_TR64_FROM_REF ((MuCommInst)0x216)
#define MU_CI_UVM_TR64_TO_FP ((MuCommInst)0x217)
#define MU_CI_UVM_TR64_TO_INT ((MuCommInst)0x218)
#define MU_CI_UVM_TR64_TO_REF ((MuCommInst)0x219)
#define MU_CI_UVM_TR64_TO_TAG ((MuCommInst)0x21a)
#define MU_CI_UVM_FUTEX_WAIT ((MuCommInst)0x220)
#define MU_CI_UVM_FUTEX_WAIT_TIMEOUT ((MuCommInst)0x221)
#define MU_CI_UVM_FUTEX_WAKE ((MuCommInst)0x222)
#define MU_CI_UVM_FUTEX_CMP_REQUEUE ((MuCommInst)0x223)
#define MU_CI_UVM_KILL_DEPENDENCY ((MuCommInst)0x230)
#define MU_CI_UVM_NATIVE_PIN ((MuCommInst)0x240)
#define MU_CI_UVM_NATIVE_UNPIN ((MuCommInst)0x241)
#define MU_CI_UVM_NATIVE_EXPOSE ((MuCommInst)0x242)
#define MU_CI_UVM_NATIVE_UNEXPOSE ((MuCommInst)0x243)
#define MU_CI_UVM_NATIVE_GET_COOKIE ((MuCommInst)0x244)
#define MU_CI_UVM_META_ID_OF ((MuCommInst)0x250)
#define MU_CI_UVM_META_NAME_OF ((MuCommInst)0x251)
#define MU_CI_UVM_META_LOAD_BUNDLE ((MuCommInst)0x252)
#define MU_CI_UVM_META_LOAD_HAIL ((MuCommInst)0x253)
#define MU_CI_UVM_META_NEW_CURSOR ((MuCommInst)0x254)
#define MU_CI_UVM_META_NEXT_FRAME ((MuCommInst)0x255)
#define MU_CI_UVM_META_COPY_CURSOR ((MuCommInst)0x256)
#define MU_CI_UVM_META_CLOSE_CURSOR ((MuCommInst)0x257)
#define MU_CI_UVM_META_CUR_FUNC ((MuCommInst)0x258)
#define MU_CI_UVM_META_CUR_FUNC_VER ((MuCommInst)0x259)
#define MU_CI_UVM_META_CUR_INST ((MuCommInst)0x25a)
#define MU_CI_UVM_META_DUMP_KEEPALIVES ((MuCommInst)0x25b)
#define MU_CI_UVM_META_POP_FRAMES_TO ((MuCommInst)0x25c)
#define MU_CI_UVM_META_PUSH_FRAME ((MuCommInst)0x25d)
#define MU_CI_UVM_META_ENABLE_WATCHPOINT ((MuCommInst)0x25e)
#define MU_CI_UVM_META_DISABLE_WATCHPOINT ((MuCommInst)0x25f)
#define MU_CI_UVM_META_SET_TRAP_HANDLER ((MuCommInst)0x260)
#define MU_CI_UVM_IRBUILDER_NEW_IR_BUILDER ((MuCommInst)0x270)
#define MU_CI_UVM_IRBUILDER_LOAD ((MuCommInst)0x300)
#define MU_CI_UVM_IRBUILDER_ABORT ((MuCommInst)0x301)
#define MU_CI_UVM_IRBUILDER_GEN_SYM ((MuCommInst)0x302)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_INT ((MuCommInst)0x303)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_FLOAT ((MuCommInst)0x304)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_DOUBLE ((MuCommInst)0x305)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_UPTR ((MuCommInst)0x306)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_UFUNCPTR ((MuCommInst)0x307)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_STRUCT ((MuCommInst)0x308)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_HYBRID ((MuCommInst)0x309)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_ARRAY ((MuCommInst)0x30a)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_VECTOR ((MuCommInst)0x30b)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_VOID ((MuCommInst)0x30c)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_REF ((MuCommInst)0x30d)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_IREF ((MuCommInst)0x30e)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_WEAKREF ((MuCommInst)0x30f)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_FUNCREF ((MuCommInst)0x310)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_TAGREF64 ((MuCommInst)0x311)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_THREADREF ((MuCommInst)0x312)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_STACKREF ((MuCommInst)0x313)
#define MU_CI_UVM_IRBUILDER_NEW_TYPE_FRAMECURSORREF ((MuCommInst)0x314)
#define MU_CI_UVM_IRBUILDER_NEW_FUNCSIG ((MuCommInst)0x315)
#define MU_CI_UVM_IRBUILDER_NEW_CONST_INT ((MuCommInst)0x316)
#define MU_CI_UVM_IRBUILDER_NEW_CONST_INT_EX ((MuCommInst)0x317)
#define MU_CI_UVM_IRBUILDER_NEW_CONST_FLOAT ((MuCommInst)0x318)
#define MU_CI_UVM_IRBUILDER_NEW_CONST_DOUBLE ((MuCommInst)0x319)
#define MU_CI_UVM_IRBUILDER_NEW_CONST_NULL ((MuCommInst)0x31a)
#define MU_CI_UVM_IRBUILDER_NEW_CONST_SEQ ((MuCommInst)0x31b)
#define MU_CI_UVM_IRBUILDER_NEW_CONST_EXTERN ((MuCommInst)0x31c)
#define MU_CI_UVM_IRBUILDER_NEW_GLOBAL_CELL ((MuCommInst)0x31d)
#define MU_CI_UVM_IRBUILDER_NEW_FUNC ((MuCommInst)0x31e)
#define MU_CI_UVM_IRBUILDER_NEW_EXP_FUNC ((MuCommInst)0x31f)
#define MU_CI_UVM_IRBUILDER_NEW_FUNC_VER ((MuCommInst)0x320)
#define MU_CI_UVM_IRBUILDER_NEW_BB ((MuCommInst)0x321)
#define MU_CI_UVM_IRBUILDER_NEW_DEST_CLAUSE ((MuCommInst)0x322)
#define MU_CI_UVM_IRBUILDER_NEW_EXC_CLAUSE ((MuCommInst)0x323)
#define MU_CI_UVM_IRBUILDER_NEW_KEEPALIVE_CLAUSE ((MuCommInst)0x324)
#define MU_CI_UVM_IRBUILDER_NEW_CSC_RET_WITH ((MuCommInst)0x325)
#define MU_CI_UVM_IRBUILDER_NEW_CSC_KILL_OLD ((MuCommInst)0x326)
#define MU_CI_UVM_IRBUILDER_NEW_NSC_PASS_VALUES ((MuCommInst)0x327)
#define MU_CI_UVM_IRBUILDER_NEW_NSC_THROW_EXC ((MuCommInst)0x328)
#define MU_CI_UVM_IRBUILDER_NEW_BINOP ((MuCommInst)0x329)
#define MU_CI_UVM_IRBUILDER_NEW_CMP ((MuCommInst)0x32a)
#define MU_CI_UVM_IRBUILDER_NEW_CONV ((MuCommInst)0x32b)
#define MU_CI_UVM_IRBUILDER_NEW_SELECT ((MuCommInst)0x32c)
#define MU_CI_UVM_IRBUILDER_NEW_BRANCH ((MuCommInst)0x32d)
#define MU_CI_UVM_IRBUILDER_NEW_BRANCH2 ((MuCommInst)0x32e)
#define MU_CI_UVM_IRBUILDER_NEW_SWITCH ((MuCommInst)0x32f)
#define MU_CI_UVM_IRBUILDER_NEW_CALL ((MuCommInst)0x330)
#define MU_CI_UVM_IRBUILDER_NEW_TAILCALL ((MuCommInst)0x331)
#define MU_CI_UVM_IRBUILDER_NEW_RET ((MuCommInst)0x332)
#define MU_CI_UVM_IRBUILDER_NEW_THROW ((MuCommInst)0x333)
#define MU_CI_UVM_IRBUILDER_NEW_EXTRACTVALUE ((MuCommInst)0x334)
#define MU_CI_UVM_IRBUILDER_NEW_INSERTVALUE ((MuCommInst)0x335)
#define MU_CI_UVM_IRBUILDER_NEW_EXTRACTELEMENT ((MuCommInst)0x336)
#define MU_CI_UVM_IRBUILDER_NEW_INSERTELEMENT ((MuCommInst)0x337)
#define MU_CI_UVM_IRBUILDER_NEW_SHUFFLEVECTOR ((MuCommInst)0x338)
#define MU_CI_UVM_IRBUILDER_NEW_NEW ((MuCommInst)0x339)
#define MU_CI_UVM_IRBUILDER_NEW_NEWHYBRID ((MuCommInst)0x33a)
#define MU_CI_UVM_IRBUILDER_NEW_ALLOCA ((MuCommInst)0x33b)
#define MU_CI_UVM_IRBUILDER_NEW_ALLOCAHYBRID ((MuCommInst)0x33c)
#define MU_CI_UVM_IRBUILDER_NEW_GETIREF ((MuCommInst)0x33d)
#define MU_CI_UVM_IRBUILDER_NEW_GETFIELDIREF ((MuCommInst)0x33e)
#define MU_CI_UVM_IRBUILDER_NEW_GETELEMIREF ((MuCommInst)0x33f)
#define MU_CI_UVM_IRBUILDER_NEW_SHIFTIREF ((MuCommInst)0x340)
#define MU_CI_UVM_IRBUILDER_NEW_GETVARPARTIREF ((MuCommInst)0x341)
#define MU_CI_UVM_IRBUILDER_NEW_LOAD ((MuCommInst)0x342)
#define MU_CI_UVM_IRBUILDER_NEW_STORE ((MuCommInst)0x343)
#define MU_CI_UVM_IRBUILDER_NEW_CMPXCHG ((MuCommInst)0x344)
#define MU_CI_UVM_IRBUILDER_NEW_ATOMICRMW ((MuCommInst)0x345)
#define MU_CI_UVM_IRBUILDER_NEW_FENCE ((MuCommInst)0x346)
#define MU_CI_UVM_IRBUILDER_NEW_TRAP ((MuCommInst)0x347)
#define MU_CI_UVM_IRBUILDER_NEW_WATCHPOINT ((MuCommInst)0x348)
#define MU_CI_UVM_IRBUILDER_NEW_WPBRANCH ((MuCommInst)0x349)
#define MU_CI_UVM_IRBUILDER_NEW_CCALL ((MuCommInst)0x34a)
#define MU_CI_UVM_IRBUILDER_NEW_NEWTHREAD ((MuCommInst)0x34b)
#define MU_CI_UVM_IRBUILDER_NEW_SWAPSTACK ((MuCommInst)0x34c)
#define MU_CI_UVM_IRBUILDER_NEW_COMMINST ((MuCommInst)0x34d)

struct MuVM {
    void *header;
    MuCtx *(*new_context)(MuVM *self);
    MuID (*id_of)(MuVM *self, MuName name);
    MuName (*name_of)(MuVM *self, MuID id);
    void (*set_trap_handler)(MuVM *self, MuTrapHandler handler, MuCPtr userdata);
    void (*make_boot_image)(MuVM *self, MuID *whitelist, MuArraySize n_whitelist, MuCString path);
    void (*execute)(MuVM *self);
    int *(*get_mu_error_ptr)(MuVM *self);
};

struct MuCtx {
    void *header;
    MuID (*id_of)(MuCtx *self, MuName name);
    MuName (*name_of)(MuCtx *self, MuID id);
    void (*close_context)(MuCtx *self);
    void (*load_bundle)(MuCtx *self, char *text, MuArraySize n_text);
    void (*load_hail)(MuCtx *self, char *text, MuArraySize n_text);
    MuIntValue (*handle_from_sint8)(MuCtx *self, int8_t value, int bits);
    MuIntValue (*handle_from_uint8)(MuCtx *self, uint8_t value, int bits);
    MuIntValue (*handle_from_sint16)(MuCtx *self, int16_t value, int bits);
    MuIntValue (*handle_from_uint16)(MuCtx *self, uint16_t value, int bits);
    MuIntValue (*handle_from_sint32)(MuCtx *self, int32_t value, int bits);
    MuIntValue (*handle_from_uint32)(MuCtx *self, uint32_t value, int bits);
    MuIntValue (*handle_from_sint64)(MuCtx *self, int64_t value, int bits);
    MuIntValue (*handle_from_uint64)(MuCtx *self, uint64_t value, int bits);
    MuIntValue (*handle_from_uint64s)(MuCtx *self, uint64_t *words, MuArraySize n_words, int bits);
    MuFloatValue (*handle_from_float)(MuCtx *self, float value);
    MuDoubleValue (*handle_from_double)(MuCtx *self, double value);
    MuUPtrValue (*handle_from_ptr)(MuCtx *self, MuID type, MuCPtr address);
    MuUFPValue (*handle_from_fp)(MuCtx *self, MuID type, MuCFP address);
    int8_t (*handle_to_sint8)(MuCtx *self, MuIntValue value);
    uint8_t (*handle_to_uint8)(MuCtx *self, MuIntValue value);
    int16_t (*handle_to_sint16)(MuCtx *self, MuIntValue value);
    uint16_t (*handle_to_uint16)(MuCtx *self, MuIntValue value);
    int32_t (*handle_to_sint32)(MuCtx *self, MuIntValue value);
    uint32_t (*handle_to_uint32)(MuCtx *self, MuIntValue value);
    int64_t (*handle_to_sint64)(MuCtx *self, MuIntValue value);
    uint64_t (*handle_to_uint64)(MuCtx *self, MuIntValue value);
    float (*handle_to_float)(MuCtx *self, MuFloatValue value);
    double (*handle_to_double)(MuCtx *self, MuDoubleValue value);
    MuCPtr (*handle_to_ptr)(MuCtx *self, MuUPtrValue value);
    MuCFP (*handle_to_fp)(MuCtx *self, MuUFPValue value);
    MuValue (*handle_from_const)(MuCtx *self, MuID id);
    MuIRefValue (*handle_from_global)(MuCtx *self, MuID id);
    MuFuncRefValue (*handle_from_func)(MuCtx *self, MuID id);
    MuValue (*handle_from_expose)(MuCtx *self, MuID id);
    void (*delete_value)(MuCtx *self, MuValue value);
    MuBool (*ref_eq)(MuCtx *self, MuGenRefValue left, MuGenRefValue right);
    MuBool (*ref_ult)(MuCtx *self, MuIRefValue left, MuIRefValue right);
    MuValue (*extract_value)(MuCtx *self, MuStructValue whole, int field);
    MuStructValue (*insert_value)(MuCtx *self, MuStructValue whole, int field, MuValue part);
    MuValue (*extract_element)(MuCtx *self, MuSeqValue whole, MuIntValue index);
    MuSeqValue (*insert_element)(MuCtx *self, MuSeqValue whole, MuIntValue index, MuValue part);
    MuRefValue (*new_fixed)(MuCtx *self, MuID type);
    MuRefValue (*new_hybrid)(MuCtx *self, MuID type, MuIntValue length);
    MuGenRefValue (*refcast)(MuCtx *self, MuGenRefValue value, MuID type);
    MuIRefValue (*get_iref)(MuCtx *self, MuRefValue object);
    MuIRefValue (*get_field_iref)(MuCtx *self, MuIRefValue place, int field);
    MuIRefValue (*get_elem_iref)(MuCtx *self, MuIRefValue place, MuIntValue index);
    MuIRefValue (*shift_iref)(MuCtx *self, MuIRefValue place, MuIntValue distance);
    MuIRefValue (*get_var_part_iref)(MuCtx *self, MuIRefValue place);
    MuValue (*load)(MuCtx *self, MuMemOrd order, MuIRefValue place);
    void (*store)(MuCtx *self, MuMemOrd order, MuIRefValue place, MuValue value);
    MuValue (*cmpxchg)(MuCtx *self, MuMemOrd on_success, MuMemOrd on_failure, MuBool is_weak, MuIRefValue place, MuValue expected, MuValue desired, MuBool *succeeded);
    MuValue (*atomicrmw)(MuCtx *self, MuMemOrd order, MuAtomicRMWOptr operation, MuIRefValue place, MuValue operand);
    void (*fence)(MuCtx *self, MuMemOrd order);
    MuStackRefValue (*new_stack)(MuCtx *self, MuFuncRefValue func);
    MuThreadRefValue (*new_thread_nor)(MuCtx *self, MuStackRefValue stack, MuRefValue local, MuValue *values, MuArraySize n_values);
    MuThreadRefValue (*new_thread_exc)(MuCtx *self, MuStackRefValue stack, MuRefValue local, MuRefValue exception);
    void (*kill_stack)(MuCtx *self, MuStackRefValue stack);
    void (*set_threadlocal)(MuCtx *self, MuThreadRefValue thread, MuRefValue local);
    MuRefValue (*get_threadlocal)(MuCtx *self, MuThreadRefValue thread);
    MuFCRefValue (*new_cursor)(MuCtx *self, MuStackRefValue stack);
    void (*next_frame)(MuCtx *self, MuFCRefValue cursor);
    MuFCRefValue (*copy_cursor)(MuCtx *self, MuFCRefValue cursor);
    void (*close_cursor)(MuCtx *self, MuFCRefValue cursor);
    MuID (*cur_func)(MuCtx *self, MuFCRefValue cursor);
    MuID (*cur_func_ver)(MuCtx *self, MuFCRefValue cursor);
    MuID (*cur_inst)(MuCtx *self, MuFCRefValue cursor);
    void (*dump_keepalives)(MuCtx *self, MuFCRefValue cursor, MuValue *values);
    void (*pop_frames_to)(MuCtx *self, MuFCRefValue cursor);
    void (*push_frame)(MuCtx *self, MuStackRefValue stack, MuFuncRefValue func);
    MuBool (*tr64_is_fp)(MuCtx *self, MuTagRef64Value value);
    MuBool (*tr64_is_int)(MuCtx *self, MuTagRef64Value value);
    MuBool (*tr64_is_ref)(MuCtx *self, MuTagRef64Value value);
    MuDoubleValue (*tr64_to_fp)(MuCtx *self, MuTagRef64Value value);
    MuIntValue (*tr64_to_int)(MuCtx *self, MuTagRef64Value value);
    MuRefValue (*tr64_to_ref)(MuCtx *self, MuTagRef64Value value);
    MuIntValue (*tr64_to_tag)(MuCtx *self, MuTagRef64Value value);
    MuTagRef64Value (*tr64_from_fp)(MuCtx *self, MuDoubleValue value);
    MuTagRef64Value (*tr64_from_int)(MuCtx *self, MuIntValue value);
    MuTagRef64Value (*tr64_from_ref)(MuCtx *self, MuRefValue object, MuIntValue tag);
    void (*enable_watchpoint)(MuCtx *self, MuWPID watchpoint);
    void (*disable_watchpoint)(MuCtx *self, MuWPID watchpoint);
    MuUPtrValue (*pin)(MuCtx *self, MuValue place);
    void (*unpin)(MuCtx *self, MuValue place);
    MuValue (*expose)(MuCtx *self, MuFuncRefValue func, MuCallConv convention, MuIntValue cookie);
    void (*unexpose)(MuCtx *self, MuCallConv convention, MuValue exposed);
    MuIRBuilder *(*new_ir_builder)(MuCtx *self);
};

struct MuIRBuilder {
    void *header;
    void (*load)(MuIRBuilder *self);
    void (*abort)(MuIRBuilder *self);
    MuID (*gen_sym)(MuIRBuilder *self, MuCString name);
    void (*new_type_int)(MuIRBuilder *self, MuID id, int bits);
    void (*new_type_float)(MuIRBuilder *self, MuID id);
    void (*new_type_double)(MuIRBuilder *self, MuID id);
    void (*new_type_uptr)(MuIRBuilder *self, MuID id, MuTypeNode referent);
    void (*new_type_ufuncptr)(MuIRBuilder *self, MuID id, MuFuncSigNode sig);
    void (*new_type_struct)(MuIRBuilder *self, MuID id, MuTypeNode *fields, MuArraySize n_fields);
    void (*new_type_hybrid)(MuIRBuilder *self, MuID id, MuTypeNode *fields, MuArraySize n_fields, MuTypeNode element);
    void (*new_type_array)(MuIRBuilder *self, MuID id, MuTypeNode element, uint64_t length);
    void (*new_type_vector)(MuIRBuilder *self, MuID id, MuTypeNode element, uint64_t length);
    void (*new_type_void)(MuIRBuilder *self, MuID id);
    void (*new_type_ref)(MuIRBuilder *self, MuID id, MuTypeNode referent);
    void (*new_type_iref)(MuIRBuilder *self, MuID id, MuTypeNode referent);
    void (*new_type_weakref)(MuIRBuilder *self, MuID id, MuTypeNode referent);
    void (*new_type_funcref)(MuIRBuilder *self, MuID id, MuFuncSigNode sig);
    void (*new_type_tagref64)(MuIRBuilder *self, MuID id);
    void (*new_type_threadref)(MuIRBuilder *self, MuID id);
    void (*new_type_stackref)(MuIRBuilder *self, MuID id);
    void (*new_type_framecursorref)(MuIRBuilder *self, MuID id);
    void (*new_type_irbuilderref)(MuIRBuilder *self, MuID id);
    void (*new_funcsig)(MuIRBuilder *self, MuID id, MuTypeNode *params, MuArraySize n_params, MuTypeNode *results, MuArraySize n_results);
    void (*new_const_int)(MuIRBuilder *self, MuID id, MuTypeNode type, uint64_t value);
    void (*new_const_int_ex)(MuIRBuilder *self, MuID id, MuTypeNode type, uint64_t *words, MuArraySize n_words);
    void (*new_const_float)(MuIRBuilder *self, MuID id, MuTypeNode type, float value);
    void (*new_const_double)(MuIRBuilder *self, MuID id, MuTypeNode type, double value);
    void (*new_const_null)(MuIRBuilder *self, MuID id, MuTypeNode type);
    void (*new_const_seq)(MuIRBuilder *self, MuID id, MuTypeNode type, MuGlobalVarNode *members, MuArraySize n_members);
    void (*new_const_extern)(MuIRBuilder *self, MuID id, MuTypeNode type, MuCString symbol);
    void (*new_global_cell)(MuIRBuilder *self, MuID id, MuTypeNode type);
    void (*new_func)(MuIRBuilder *self, MuID id, MuFuncSigNode sig);
    void (*new_exp_func)(MuIRBuilder *self, MuID id, MuFuncNode func, MuCallConv convention, MuConstNode cookie);
    void (*new_func_ver)(MuIRBuilder *self, MuID id, MuFuncNode func, MuBBNode *blocks, MuArraySize n_blocks);
    void (*new_bb)(MuIRBuilder *self, MuID id, MuID *params, MuTypeNode *types, MuArraySize n_types, MuID exception, MuInstNode *instructions, MuArraySize n_instructions);
    void (*new_dest_clause)(MuIRBuilder *self, MuID id, MuBBNode block, MuVarNode *args, MuArraySize n_args);
    void (*new_exc_clause)(MuIRBuilder *self, MuID id, MuDestClause normal, MuDestClause exceptional);
    void (*new_keepalive_clause)(MuIRBuilder *self, MuID id, MuLocalVarNode *variables, MuArraySize n_variables);
    void (*new_csc_ret_with)(MuIRBuilder *self, MuID id, MuTypeNode *types, MuArraySize n_types);
    void (*new_csc_kill_old)(MuIRBuilder *self, MuID id);
    void (*new_nsc_pass_values)(MuIRBuilder *self, MuID id, MuTypeNode *types, MuVarNode *values, MuArraySize n_values);
    void (*new_nsc_throw_exc)(MuIRBuilder *self, MuID id, MuVarNode exception);
    void (*new_binop)(MuIRBuilder *self, MuID id, MuID result, MuBinOptr operation, MuTypeNode type, MuVarNode left, MuVarNode right, MuExcClause exc);
    void (*new_cmp)(MuIRBuilder *self, MuID id, MuID result, MuCmpOptr operation, MuTypeNode type, MuVarNode left, MuVarNode right);
    void (*new_conv)(MuIRBuilder *self, MuID id, MuID result, MuConvOptr operation, MuTypeNode from, MuTypeNode to, MuVarNode value);
    void (*new_select)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode condition_type, MuTypeNode type, MuVarNode condition, MuVarNode if_true, MuVarNode if_false);
    void (*new_branch)(MuIRBuilder *self, MuID id, MuDestClause destination);
    void (*new_branch2)(MuIRBuilder *self, MuID id, MuVarNode condition, MuDestClause if_true, MuDestClause if_false);
    void (*new_switch)(MuIRBuilder *self, MuID id, MuTypeNode type, MuVarNode value, MuDestClause otherwise, MuConstNode *cases, MuDestClause *destinations, MuArraySize n_destinations);
    void (*new_call)(MuIRBuilder *self, MuID id, MuID *results, MuArraySize n_results, MuFuncSigNode sig, MuVarNode callee, MuVarNode *args, MuArraySize n_args, MuExcClause exc, MuKeepaliveClause keep);
    void (*new_tailcall)(MuIRBuilder *self, MuID id, MuFuncSigNode sig, MuVarNode callee, MuVarNode *args, MuArraySize n_args);
    void (*new_ret)(MuIRBuilder *self, MuID id, MuVarNode *values, MuArraySize n_values);
    void (*new_throw)(MuIRBuilder *self, MuID id, MuVarNode exception);
    void (*new_extractvalue)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, int field, MuVarNode whole);
    void (*new_insertvalue)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, int field, MuVarNode whole, MuVarNode part);
    void (*new_extractelement)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, MuTypeNode index_type, MuVarNode whole, MuVarNode index);
    void (*new_insertelement)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, MuTypeNode index_type, MuVarNode whole, MuVarNode index, MuVarNode part);
    void (*new_shufflevector)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, MuTypeNode mask_type, MuVarNode first, MuVarNode second, MuVarNode mask);
    void (*new_new)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, MuExcClause exc);
    void (*new_newhybrid)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, MuTypeNode length_type, MuVarNode length, MuExcClause exc);
    void (*new_alloca)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, MuExcClause exc);
    void (*new_allocahybrid)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode type, MuTypeNode length_type, MuVarNode length, MuExcClause exc);
    void (*new_getiref)(MuIRBuilder *self, MuID id, MuID result, MuTypeNode referent, MuVarNode object);
    void (*new_getfieldiref)(MuIRBuilder *self, MuID id, MuID result, MuBool is_ptr, MuTypeNode referent, int field, MuVarNode place);
    void (*new_getelemiref)(MuIRBuilder *self, MuID id, MuID result, MuBool is_ptr, MuTypeNode referent, MuTypeNode index_type, MuVarNode place, MuVarNode index);
    void (*new_shiftiref)(MuIRBuilder *self, MuID id, MuID result, MuBool is_ptr, MuTypeNode referent, MuTypeNode distance_type, MuVarNode place, MuVarNode distance);
    void (*new_getvarpartiref)(MuIRBuilder *self, MuID id, MuID result, MuBool is_ptr, MuTypeNode referent, MuVarNode place);
    void (*new_load)(MuIRBuilder *self, MuID id, MuID result, MuBool is_ptr, MuMemOrd order, MuTypeNode referent, MuVarNode place, MuExcClause exc);
    void (*new_store)(MuIRBuilder *self, MuID id, MuBool is_ptr, MuMemOrd order, MuTypeNode referent, MuVarNode place, MuVarNode value, MuExcClause exc);
    void (*new_cmpxchg)(MuIRBuilder *self, MuID id, MuID result, MuID succeeded, MuBool is_ptr, MuBool is_weak, MuMemOrd on_success, MuMemOrd on_failure, MuTypeNode referent, MuVarNode place, MuVarNode expected, MuVarNode desired, MuExcClause exc);
    void (*new_atomicrmw)(MuIRBuilder *self, MuID id, MuID result, MuBool is_ptr, MuMemOrd order, MuAtomicRMWOptr operation, MuTypeNode referent, MuVarNode place, MuVarNode operand, MuExcClause exc);
    void (*new_fence)(MuIRBuilder *self, MuID id, MuMemOrd order);
    void (*new_trap)(MuIRBuilder *self, MuID id, MuID *results, MuTypeNode *types, MuArraySize n_types, MuExcClause exc, MuKeepaliveClause keep);
    void (*new_watchpoint)(MuIRBuilder *self, MuID id, MuWPID watchpoint, MuID *results, MuTypeNode *types, MuArraySize n_types, MuDestClause disabled, MuDestClause enabled, MuDestClause exceptional, MuKeepaliveClause keep);
    void (*new_wpbranch)(MuIRBuilder *self, MuID id, MuWPID watchpoint, MuDestClause disabled, MuDestClause enabled);
    void (*new_ccall)(MuIRBuilder *self, MuID id, MuID *results, MuArraySize n_results, MuCallConv convention, MuTypeNode callee_type, MuFuncSigNode sig, MuVarNode callee, MuVarNode *args, MuArraySize n_args, MuExcClause exc, MuKeepaliveClause keep);
    void (*new_newthread)(MuIRBuilder *self, MuID id, MuID result, MuVarNode stack, MuVarNode local, MuNewStackClause resumption, MuExcClause exc);
    void (*new_swapstack)(MuIRBuilder *self, MuID id, MuID *results, MuArraySize n_results, MuVarNode stack, MuCurStackClause suspension, MuNewStackClause resumption, MuExcClause exc, MuKeepaliveClause keep);
    void (*new_comminst)(MuIRBuilder *self, MuID id, MuID *results, MuArraySize n_results, MuCommInst opcode, MuFlag *flags, MuArraySize n_flags, MuTypeNode *types, MuArraySize n_types, MuFuncSigNode *sigs, MuArraySize n_sigs, MuVarNode *args, MuArraySize n_args, MuExcClause exc, MuKeepaliveClause keep);
};

/* The client defines this. Its result is the exit status. */
int mu_main(MuVM *vm);

#ifdef __cplusplus
}
#endif
#endif
