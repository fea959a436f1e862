; Bare-metal firmware for Arm's MPS2 board with a Cortex-M3, which QEMU emulates as mps2-an385.
target triple = "thumbv7m-none-eabi"

; The processor takes its stack pointer and its first address from the start of the image.
@vectors = constant [2 x ptr] [ptr inttoptr (i32 536936448 to ptr), ptr @reset], section ".vectors"

; `--emit bin --ram ADDRESS` defines these.
@__data_load = external global i8
@__data_start = external global i8
@__data_end = external global i8
@__bss_start = external global i8
@__bss_end = external global i8

@greeting = global [23 x i8] c"Hello from a Cortex-M3\00"
@printed = global i32 0

; Muster supplies these to an image that does not define them.
declare i32 @puts(ptr)
declare ptr @memcpy(ptr, ptr, i32)
declare ptr @memset(ptr, i32, i32)

define void @reset() noreturn {
  %data = sub i32 ptrtoint (ptr @__data_end to i32), ptrtoint (ptr @__data_start to i32)
  call ptr @memcpy(ptr @__data_start, ptr @__data_load, i32 %data)
  %bss = sub i32 ptrtoint (ptr @__bss_end to i32), ptrtoint (ptr @__bss_start to i32)
  call ptr @memset(ptr @__bss_start, i32 0, i32 %bss)

  ; Enable the transmitter of UART 0, at 0x40004000.
  store volatile i32 1, ptr inttoptr (i32 1073758216 to ptr)
  call void @main()

  ; Ask for a system reset through AIRCR, which ends QEMU under -no-reboot.
  store volatile i32 100270084, ptr inttoptr (i32 3758157068 to ptr)
  br label %wait
wait:
  br label %wait
}

define i32 @putchar(i32 %character) {
  br label %poll
poll:
  %state = load volatile i32, ptr inttoptr (i32 1073758212 to ptr)
  %full = trunc i32 %state to i1
  br i1 %full, label %poll, label %send
send:
  store volatile i32 %character, ptr inttoptr (i32 1073758208 to ptr)
  %count = load i32, ptr @printed
  %more = add i32 %count, 1
  store i32 %more, ptr @printed
  ret i32 %character
}

define internal void @print_number(i64 %number) {
  %tens = udiv i64 %number, 10
  %isLong = icmp ne i64 %tens, 0
  br i1 %isLong, label %leading, label %last
leading:
  call void @print_number(i64 %tens)
  br label %last
last:
  %digit = urem i64 %number, 10
  %narrow = trunc i64 %digit to i32
  %character = add i32 %narrow, 48
  call i32 @putchar(i32 %character)
  ret void
}

; Prints a greeting, then the square root of its length to twelve places, on a processor with no floats.
define internal void @main() {
  call i32 @puts(ptr @greeting)
  %length = load i32, ptr @printed
  %real = uitofp i32 %length to double
  %root = call double @llvm.sqrt.f64(double %real)
  %scaled = fmul double %root, 1.0e12
  %digits = fptoui double %scaled to i64
  call void @print_number(i64 %digits)
  call i32 @putchar(i32 10)
  ret void
}
