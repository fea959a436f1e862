# Arithmetic that has no primitive, and numbers to and from text.

fn integer-divide a: int, b: int -> _/eax: int, _/edx: int {
  {
    compare b, 0
    break-if-!=
    abort "integer-divide: the divisor is zero"
  }
  {
    compare b, -1
    break-if-!=
    compare a, 0x80000000
    break-if-!=
    abort "integer-divide: the quotient is too large"
  }
  var quotient/eax: int <- copy a
  quotient <- %quotient b
  var remainder/edx: int <- copy a
  remainder <- %remainder b
  return quotient, remainder
}

fn abs n: int -> _/eax: int {
  var result/eax: int <- copy n
  {
    compare result, 0
    break-if->=
    result <- negate
  }
  return result
}

fn repeated-shift-left n: int, count: int -> _/eax: int {
  var result/eax: int <- copy n
  {
    compare count, 0
    break-if-<=
    result <- shift-left 1
    decrement count
    loop
  }
  return result
}

fn repeated-shift-right n: int, count: int -> _/eax: int {
  var result/eax: int <- copy n
  {
    compare count, 0
    break-if-<=
    result <- shift-right 1
    decrement count
    loop
  }
  return result
}

fn rational numerator: int, denominator: int -> _/xmm0: float {
  var result/xmm0: float <- convert numerator
  var divisor/xmm1: float <- convert denominator
  result <- divide divisor
  return result
}

fn fill-in-rational _out: (addr float), numerator: int, denominator: int {
  var out/edi: (addr float) <- copy _out
  var result/xmm0: float <- rational numerator, denominator
  copy-to *out, result
}

fn write-int32-decimal out: (addr stream byte), n: int {
  {
    compare n, 0
    break-if->=
    append-byte out, 0x2d/minus
  }
  %write-digits out, n
}

# The number keeps its sign, since the most negative one has no opposite.
fn %write-digits out: (addr stream byte), n: int {
  var higher/eax: int <- copy n
  higher <- %quotient 0xa
  {
    compare higher, 0
    break-if-=
    %write-digits out, higher
  }
  var digit/eax: int <- copy n
  digit <- %remainder 0xa
  digit <- abs digit
  digit <- add 0x30/zero
  append-byte out, digit
}

fn write-int32-hex out: (addr stream byte), n: int {
  write out, "0x"
  %write-nibbles out, n, 8
}

fn %write-nibbles out: (addr stream byte), n: int, count: int {
  compare count, 0
  break-if-=
  decrement count
  var nibble/eax: int <- copy n
  nibble <- shift-right 4
  %write-nibbles out, nibble, count
  nibble <- copy n
  nibble <- and 0xf
  var digits/esi: (addr array byte) <- copy "0123456789abcdef"
  var digit/eax: int <- %byte-at digits, nibble
  append-byte out, digit
}

# What a character is worth as a digit, or 0x10 if it is none.
fn %digit-value character: int -> _/eax: int {
  var value/eax: int <- copy character
  value <- subtract 0x30/zero
  {
    compare value, 0xa
    break-if-addr>=
    return value
  }
  value <- subtract 0x31
  {
    compare value, 6
    break-if-addr>=
    value <- add 0xa
    return value
  }
  return 0x10
}

fn %digit? character: int, base: int -> _/eax: boolean {
  var value/eax: int <- %digit-value character
  {
    compare value, base
    break-if->=
    return 1
  }
  return 0
}

fn decimal-digit? c: code-point-utf8 -> _/eax: boolean {
  var character/eax: int <- copy c
  var result/eax: boolean <- %digit? character, 0xa
  return result
}

fn hex-digit? c: byte -> _/eax: boolean {
  var character/eax: int <- copy c
  var result/eax: boolean <- %digit? character, 0x10
  return result
}

fn to-decimal-digit c: code-point-utf8 -> _/eax: int {
  var result/eax: int <- copy c
  result <- subtract 0x30/zero
  return result
}

fn %parse-digits text: (addr array byte), start: int, end: int, base: int -> _/eax: int {
  var result/ebx: int <- copy 0
  var i/ecx: int <- copy start
  {
    compare i, end
    break-if->=
    var digit/eax: int <- %byte-at text, i
    digit <- %digit-value digit
    {
      compare digit, base
      break-if-<
      abort "the text is not a number"
    }
    result <- multiply base
    result <- add digit
    i <- increment
    loop
  }
  return result
}

fn %parse text: (addr array byte), _start: int, end: int, base: int -> _/eax: int {
  var start/ecx: int <- %after-prefix text, _start, end, "-"
  var sign/edx: int <- copy 1
  {
    compare start, _start
    break-if-=
    sign <- copy -1
  }
  {
    compare base, 0x10
    break-if-!=
    start <- %after-prefix text, start, end, "0x"
  }
  var result/eax: int <- %parse-digits text, start, end, base
  result <- multiply sign
  return result
}

fn parse-decimal-int text: (addr array byte) -> _/eax: int {
  var result/eax: int <- length text
  result <- %parse text, 0, result, 0xa
  return result
}

fn parse-hex-int text: (addr array byte) -> _/eax: int {
  var result/eax: int <- length text
  result <- %parse text, 0, result, 0x10
  return result
}

# Parses what is unread, less a last newline, and leaves it unread.
fn parse-decimal-int-from-stream _in: (addr stream byte) -> _/eax: int {
  var in/esi: (addr stream byte) <- copy _in
  var data/edi: (addr array byte) <- get in, data
  var start/ebx: (addr int) <- get in, read
  var written/ecx: (addr int) <- get in, write
  var end/ecx: int <- copy *written
  {
    var last/eax: byte <- stream-final in
    compare last, 0xa/newline
    break-if-!=
    end <- decrement
  }
  var result/eax: int <- %parse data, *start, end, 0xa
  return result
}
