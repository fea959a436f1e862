# Strings, which are arrays of UTF-8 bytes, and copies of arrays and handles.

fn %byte-at _text: (addr array byte), _i: int -> _/eax: int {
  var text/esi: (addr array byte) <- copy _text
  var i/ecx: int <- copy _i
  var place/eax: (addr byte) <- index text, i
  var result/eax: int <- copy *place
  return result
}

# Where the prefix ends, if the range starts with it, and otherwise `start`.
fn %after-prefix text: (addr array byte), start: int, end: int, prefix: (addr array byte) -> _/ecx: int {
  var size/edx: int <- length prefix
  var position/ecx: int <- copy start
  var i/ebx: int <- copy 0
  {
    {
      compare i, size
      break-if-<
      return position
    }
    compare position, end
    break-if->=
    var next/eax: int <- %byte-at prefix, i
    var wanted/edi: int <- copy next
    next <- %byte-at text, position
    i <- increment
    position <- increment
    compare next, wanted
    loop-if-=
  }
  return start
}

fn %range-equal? text: (addr array byte), start: int, end: int, other: (addr array byte) -> _/eax: boolean {
  {
    var other-end/eax: int <- length other
    other-end <- add start
    compare other-end, end
    break-if-!=
    var matched/ecx: int <- %after-prefix text, start, end, other
    compare matched, end
    break-if-!=
    return 1
  }
  return 0
}

fn string-equal? text: (addr array byte), other: (addr array byte) -> _/eax: boolean {
  var size/eax: int <- length text
  var result/eax: boolean <- %range-equal? text, 0, size, other
  return result
}

fn string-starts-with? text: (addr array byte), prefix: (addr array byte) -> _/eax: boolean {
  var size/eax: int <- length text
  var matched/ecx: int <- %after-prefix text, 0, size, prefix
  size <- length prefix
  {
    compare matched, size
    break-if-!=
    return 1
  }
  return 0
}

# The offset that lies `count` characters after `start`, or the string's end if that comes first.
fn %after-characters text: (addr array byte), start: int, count: int -> _/eax: int {
  var size/edx: int <- length text
  var position/ebx: int <- copy start
  {
    {
      compare position, size
      break-if-<
      return size
    }
    compare count, 0
    break-if-<=
    var first/eax: int <- %byte-at text, position
    var step/ecx: int <- %utf8-size first
    position <- add step
    decrement count
    loop
  }
  return position
}

# Counts in characters.
fn substring text: (addr array byte), skipped: int, count: int, out: (addr handle array byte) {
  var position/eax: int <- %after-characters text, 0, skipped
  var start/ecx: int <- copy position
  position <- %after-characters text, start, count
  %copy-range text, start, position, out
}

fn %copy-range _from: (addr array _T), start: int, end: int, _out: (addr handle array _T) {
  var count/edx: int <- copy end
  count <- subtract start
  var out/edi: (addr handle array _T) <- copy _out
  populate out, count
  var to/edi: (addr array _T) <- lookup *out
  var from/esi: (addr array _T) <- copy _from
  var i/ecx: int <- copy 0
  {
    compare i, count
    break-if->=
    var position/eax: int <- copy start
    position <- add i
    var source/eax: (addr _T) <- index from, position
    var target/ebx: (addr _T) <- index to, i
    copy-object source, target
    i <- increment
    loop
  }
}

fn copy-array-object from: (addr array _T), out: (addr handle array _T) {
  var count/eax: int <- length from
  %copy-range from, 0, count, out
}

fn copy-handle from: (handle _T), to: (addr handle _T) {
  var source/eax: (addr handle _T) <- address from
  copy-object source, to
}
