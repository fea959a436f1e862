# Standard output. The only screen is 0, the real one.

type screen {
}

fn %put-range descriptor: int, _text: (addr array byte), start: int, end: int {
  var left/ecx: int <- copy end
  left <- subtract start
  break-if-<=
  var text/esi: (addr array byte) <- copy _text
  var i/eax: int <- copy start
  var first/esi: (addr byte) <- index text, i
  var written/eax: int <- %write descriptor, first, left
  compare written, 0
  break-if-<=
  add-to start, written
  loop
}

fn %put descriptor: int, text: (addr array byte) {
  var size/ecx: int <- length text
  %put-range descriptor, text, 0, size
}

fn %put-stream descriptor: int, _in: (addr stream byte) {
  var in/esi: (addr stream byte) <- copy _in
  var data/eax: (addr array byte) <- get in, data
  var end/ecx: (addr int) <- get in, write
  %put-range descriptor, data, 0, *end
}

fn %put-decimal descriptor: int, n: int {
  var storage: (stream byte 0xb)
  var text/esi: (addr stream byte) <- address storage
  write-int32-decimal text, n
  %put-stream descriptor, text
}

fn print-string screen: (addr screen), text: (addr array byte) {
  %put 1, text
}

fn print-stream screen: (addr screen), in: (addr stream byte) {
  %put-stream 1, in
}

fn print-int32-decimal screen: (addr screen), n: int {
  %put-decimal 1, n
}

fn print-int32-hex screen: (addr screen), n: int {
  var storage: (stream byte 0xa)
  var text/esi: (addr stream byte) <- address storage
  write-int32-hex text, n
  %put-stream 1, text
}

fn print-code-point-utf8 screen: (addr screen), c: code-point-utf8 {
  var storage: (stream byte 4)
  var text/esi: (addr stream byte) <- address storage
  write-code-point-utf8 text, c
  %put-stream 1, text
}

# As 1.800000P-01: the fraction in hexadecimal, then the power of two.
fn print-float-hex screen: (addr screen), x: float {
  var storage: (stream byte 0x10)
  var text/esi: (addr stream byte) <- address storage
  var bits/eax: int <- reinterpret x
  %write-float-hex text, bits
  %put-stream 1, text
}

fn %write-float-hex out: (addr stream byte), bits: int {
  var magnitude/ebx: int <- copy bits
  magnitude <- and 0x7fffffff
  {
    compare magnitude, 0x7f800000/infinity
    break-if-<=
    write out, "NaN"
    return
  }
  {
    compare bits, 0
    break-if->=
    write out, "-"
  }
  {
    compare magnitude, 0x7f800000/infinity
    break-if-!=
    write out, "Inf"
    return
  }
  {
    compare magnitude, 0
    break-if-!=
    write out, "0"
    return
  }
  var power/eax: int <- copy magnitude
  power <- shift-right 0x17
  var whole/edx: (addr array byte) <- copy "1."
  {
    break-if-!=
    whole <- copy "0."
    power <- increment
  }
  write out, whole
  magnitude <- and 0x7fffff
  magnitude <- shift-left 1
  %write-nibbles out, magnitude, 6
  write out, "P"
  power <- subtract 0x7f
  {
    break-if->=
    write out, "-"
    power <- negate
  }
  %write-nibbles out, power, 2
}

fn print-string-to-real-screen text: (addr array byte) {
  print-string 0, text
}

fn print-stream-to-real-screen in: (addr stream byte) {
  print-stream 0, in
}

fn print-int32-decimal-to-real-screen n: int {
  print-int32-decimal 0, n
}

fn print-int32-hex-to-real-screen n: int {
  print-int32-hex 0, n
}

fn print-code-point-utf8-to-real-screen c: code-point-utf8 {
  print-code-point-utf8 0, c
}
