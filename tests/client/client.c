/* A client in C. It prints what it sees, and the test compares that. */
#include <muapi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static MuVM *vm;

static char bundle[] =
    ".typedef @i32 = int<32> .typedef @i64 = int<64> .typedef @object = ref<void>\n"
    ".funcsig @i_i = (@i64) -> (@i64) .typedef @callback = ufuncptr<@i_i>\n"
    ".funcsig @apply.sig = (@callback @i64) -> (@i64)\n"
    ".const @apply <ufuncptr<@apply.sig>> = EXTERN \"apply_twice\"\n"
    ".global @cell <@i64> .expose @next.exposed = @next #DEFAULT 1000\n"
    ".funcdef @next VERSION %v1 <@i_i> { %entry(<@i64> %x):\n"
    "  %cookie = COMMINST @uvm.native.get_cookie ()\n"
    "  %garbage = NEW <@i64> [%inside] TRAP <> KEEPALIVE(%garbage)\n"
    "  %y = ADD <@i64> %x %cookie RET %y }\n"
    ".funcdef @slow VERSION %v1 <@i_i> { %entry(<@i64> %x): [%hot] TRAP <> KEEPALIVE(%x) RET 0 }\n"
    ".funcdef @main VERSION %v1 <(@i64) -> ()> { %entry(<@i64> %x):\n"
    "  %box = NEW <@i64> %place = GETIREF <@i64> %box\n"
    "  %y = CALL <@i_i> @slow (%x) STORE <@i64> %place %y\n"
    "  %z = [%foreign] CCALL #DEFAULT <ufuncptr<@apply.sig> @apply.sig> @apply (@next.exposed %y) KEEPALIVE(%box)\n"
    "  %kept = LOAD <@i64> %place\n"
    "  [%result] TRAP <> EXC(%never() %caught()) KEEPALIVE(%kept %z)\n"
    "  %never(): RET ()\n"
    "  %caught() [%exception]: [%caught] TRAP <> RET () }\n";

/* Mu calls this, and it calls both the API and Mu. */
int64_t apply_twice(int64_t (*callback)(int64_t), int64_t x) {
  MuCtx *ctx = vm->new_context(vm);
  ctx->new_fixed(ctx, ctx->id_of(ctx, "@i64"));
  ctx->close_context(ctx);
  return callback(callback(x));
}

/* @triple(x) = x * 3 */
static void build_triple(MuCtx *ctx) {
  MuIRBuilder *b = ctx->new_ir_builder(ctx);
  MuID i64 = ctx->id_of(ctx, "@i64"), func = b->gen_sym(b, "@triple"), three = b->gen_sym(b, NULL);
  MuID x = b->gen_sym(b, NULL), y = b->gen_sym(b, NULL), block = b->gen_sym(b, NULL);
  MuID insts[] = {b->gen_sym(b, NULL), b->gen_sym(b, NULL), b->gen_sym(b, NULL)}, same = b->gen_sym(b, NULL);
  b->new_func(b, func, ctx->id_of(ctx, "@i_i"));
  b->new_func_ver(b, b->gen_sym(b, "@triple.v1"), func, &block, 1);
  b->new_bb(b, block, &x, &i64, 1, MU_NO_ID, insts, 3);
  b->new_const_int(b, three, i64, 3);
  b->new_binop(b, insts[0], y, MU_BINOP_MUL, i64, x, three, MU_NO_ID);
  b->new_comminst(b, insts[1], &same, 1, MU_CI_UVM_KILL_DEPENDENCY, NULL, 0, &i64, 1, NULL, 0, &y, 1, MU_NO_ID, MU_NO_ID);
  b->new_ret(b, insts[2], &same, 1);
  b->load(b);
}

static void release(MuValue *values, MuCPtr label) {
  printf("freed %s\n", (char *)label);
  free(values);
}

static void print_callers(MuCtx *ctx, MuFCRefValue cursor) {
  ctx->next_frame(ctx, cursor);
  printf("  called by function %u", ctx->cur_func(ctx, cursor));
  ctx->next_frame(ctx, cursor);
  printf(", from %s\n", ctx->name_of(ctx, ctx->cur_inst(ctx, cursor)));
}

static void on_trap(MuCtx *ctx, MuThreadRefValue thread, MuStackRefValue stack, MuWPID watchpoint,
                    MuTrapHandlerResult *result, MuStackRefValue *new_stack, MuValue **values, MuArraySize *count,
                    MuValuesFreer *freer, MuCPtr *freer_data, MuRefValue *exception, MuCPtr userdata) {
  MuFCRefValue cursor = ctx->new_cursor(ctx, stack);
  char *name = ctx->name_of(ctx, ctx->cur_inst(ctx, cursor));
  MuValue kept[2];
  ctx->dump_keepalives(ctx, cursor, kept);
  printf("%s %s\n", (char *)userdata, name);
  *new_stack = stack;
  *result = MU_REBIND_PASS_VALUES;
  if (strstr(name, ".hot")) {
    build_triple(ctx);
    ctx->next_frame(ctx, cursor);
    ctx->pop_frames_to(ctx, cursor);
    ctx->push_frame(ctx, stack, ctx->handle_from_func(ctx, ctx->id_of(ctx, "@triple")));
    *values = malloc(sizeof(MuValue));
    **values = kept[0];
    *count = 1;
    *freer = release;
    *freer_data = "the arguments";
  } else if (strstr(name, ".inside")) {
    print_callers(ctx, cursor);
  } else if (strstr(name, ".result")) {
    printf("  %ld %ld\n", ctx->handle_to_sint64(ctx, kept[0]), ctx->handle_to_sint64(ctx, kept[1]));
    *result = MU_REBIND_THROW_EXC;
    *exception = ctx->new_fixed(ctx, ctx->id_of(ctx, "@i32"));
  } else {
    *result = MU_THREAD_EXIT;
  }
  ctx->close_cursor(ctx, cursor);
}

static void convert(MuCtx *ctx) {
  uint64_t words[] = {UINT64_MAX - 1, 5};
  MuIRefValue cell = ctx->handle_from_global(ctx, ctx->id_of(ctx, "@cell"));
  MuBool succeeded = -1;
  ctx->cmpxchg(ctx, MU_ORD_SEQ_CST, MU_ORD_RELAXED, 0, cell, ctx->handle_from_sint8(ctx, 0, 64),
               ctx->handle_from_sint8(ctx, -3, 64), &succeeded);
  printf("%d %ld %lx %g %g %p\n", succeeded, *(int64_t *)ctx->handle_to_ptr(ctx, ctx->pin(ctx, cell)),
         ctx->handle_to_uint64(ctx, ctx->handle_from_uint64s(ctx, words, 2, 128)),
         ctx->handle_to_float(ctx, ctx->handle_from_float(ctx, 0.5f)),
         ctx->handle_to_double(ctx, ctx->handle_from_double(ctx, -1.25)),
         (void *)ctx->handle_to_fp(ctx, ctx->handle_from_fp(ctx, vm->id_of(vm, "@callback"), (MuCFP)0xfedcba9876543210)));
}

static void misuse(MuCtx *ctx) {
  int *error = vm->get_mu_error_ptr(vm);
  printf("error %d\n", *error);
  ctx->handle_to_double(ctx, ctx->handle_from_sint32(ctx, 1, 32));
  ctx->fence(ctx, 99);
  ctx->close_context(ctx);
  printf("error %d, id %u\n", *error, ctx->id_of(ctx, "@i64"));
}

int mu_main(MuVM *given) {
  vm = given;
  MuCtx *ctx = vm->new_context(vm);
  ctx->load_bundle(ctx, bundle, strlen(bundle));
  vm->set_trap_handler(vm, on_trap, "trap");
  MuValue argument = ctx->handle_from_sint32(ctx, 14, 64);
  MuStackRefValue stack = ctx->new_stack(ctx, ctx->handle_from_func(ctx, ctx->id_of(ctx, "@main")));
  ctx->new_thread_nor(ctx, stack, NULL, &argument, 1);
  vm->execute(vm);
  convert(ctx);
  misuse(ctx);
  return 7;
}
