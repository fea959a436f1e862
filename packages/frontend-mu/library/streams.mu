# To the library a stream has three fields: the counts `write` and `read`, and the array `data`.

fn clear-stream _s: (addr stream _T) {
  var s/esi: (addr stream _T) <- copy _s
  rewind-stream s
  var written/eax: (addr int) <- get s, write
  copy-to *written, 0
}

fn rewind-stream _s: (addr stream _T) {
  var s/esi: (addr stream _T) <- copy _s
  var read/eax: (addr int) <- get s, read
  copy-to *read, 0
}

fn stream-empty? _s: (addr stream _T) -> _/eax: boolean {
  var s/esi: (addr stream _T) <- copy _s
  var read/eax: (addr int) <- get s, read
  var position/eax: int <- copy *read
  var written/ecx: (addr int) <- get s, write
  {
    compare position, *written
    break-if-<
    return 1
  }
  return 0
}

fn stream-full? s: (addr stream _T) -> _/eax: boolean {
  var room/eax: int <- %room s
  {
    compare room, 0
    break-if->
    return 1
  }
  return 0
}

fn %room _s: (addr stream _T) -> _/eax: int {
  var s/esi: (addr stream _T) <- copy _s
  var data/eax: (addr array _T) <- get s, data
  var room/eax: int <- length data
  var written/ecx: (addr int) <- get s, write
  room <- subtract *written
  return room
}

fn write-to-stream _s: (addr stream _T), in: (addr _T) {
  var s/esi: (addr stream _T) <- copy _s
  {
    var full?/eax: boolean <- stream-full? s
    compare full?, 0
    break-if-=
    abort "the stream is full"
  }
  var written/ecx: (addr int) <- get s, write
  var position/edx: int <- copy *written
  var data/eax: (addr array _T) <- get s, data
  var element/eax: (addr _T) <- index data, position
  copy-object in, element
  increment *written
}

# Moves past an element, and gives its index.
fn %advance _s: (addr stream _T) -> _/ecx: int {
  var s/esi: (addr stream _T) <- copy _s
  {
    var empty?/eax: boolean <- stream-empty? s
    compare empty?, 0
    break-if-=
    abort "the stream is empty"
  }
  var read/eax: (addr int) <- get s, read
  var position/ecx: int <- copy *read
  increment *read
  return position
}

fn read-from-stream _s: (addr stream _T), out: (addr _T) {
  var s/esi: (addr stream _T) <- copy _s
  var position/ecx: int <- %advance s
  var data/eax: (addr array _T) <- get s, data
  var element/eax: (addr _T) <- index data, position
  copy-object element, out
}

fn stream-to-array _in: (addr stream _T), out: (addr handle array _T) {
  var in/esi: (addr stream _T) <- copy _in
  var data/eax: (addr array _T) <- get in, data
  var start/ecx: (addr int) <- get in, read
  var end/edx: (addr int) <- get in, write
  %copy-range data, *start, *end, out
}

fn append-byte out: (addr stream byte), n: int {
  var storage: (array byte 1)
  var place/edi: (addr byte) <- index storage, 0
  var value/eax: int <- copy n
  copy-byte-to *place, value
  write-to-stream out, place
}

fn read-byte _in: (addr stream byte) -> _/eax: byte {
  var in/esi: (addr stream byte) <- copy _in
  var position/ecx: int <- %advance in
  var data/eax: (addr array byte) <- get in, data
  var place/eax: (addr byte) <- index data, position
  return *place
}

# The unread byte at this distance from the count, or 0 if the stream is empty.
fn %peek _in: (addr stream byte), _count: (addr int), distance: int -> _/eax: byte {
  var in/esi: (addr stream byte) <- copy _in
  {
    var empty?/eax: boolean <- stream-empty? in
    compare empty?, 0
    break-if-=
    return 0
  }
  var count/ecx: (addr int) <- copy _count
  var position/ecx: int <- copy *count
  position <- add distance
  var data/eax: (addr array byte) <- get in, data
  var place/eax: (addr byte) <- index data, position
  return *place
}

fn stream-first _in: (addr stream byte) -> _/eax: byte {
  var in/esi: (addr stream byte) <- copy _in
  var read/eax: (addr int) <- get in, read
  var result/eax: byte <- %peek in, read, 0
  return result
}

fn stream-final _in: (addr stream byte) -> _/eax: byte {
  var in/esi: (addr stream byte) <- copy _in
  var written/eax: (addr int) <- get in, write
  var result/eax: byte <- %peek in, written, -1
  return result
}

fn write out: (addr stream byte), _text: (addr array byte) {
  var text/esi: (addr array byte) <- copy _text
  var size/edx: int <- length text
  var i/ecx: int <- copy 0
  {
    compare i, size
    break-if->=
    var place/eax: (addr byte) <- index text, i
    write-to-stream out, place
    i <- increment
    loop
  }
}

# Gives true, and writes nothing, if the text does not fit.
fn try-write out: (addr stream byte), text: (addr array byte) -> _/eax: boolean {
  var room/eax: int <- %room out
  var size/ecx: int <- length text
  {
    compare size, room
    break-if-<=
    return 1
  }
  write out, text
  return 0
}

# Moves what is unread.
fn write-stream out: (addr stream byte), in: (addr stream byte) {
  var empty?/eax: boolean <- stream-empty? in
  compare empty?, 0
  break-if-!=
  var next/eax: byte <- read-byte in
  var value/eax: int <- copy next
  append-byte out, value
  loop
}

# Compares all that was written, whether or not it has been read.
fn stream-data-equal? _in: (addr stream byte), text: (addr array byte) -> _/eax: boolean {
  var in/esi: (addr stream byte) <- copy _in
  var data/eax: (addr array byte) <- get in, data
  var end/ecx: (addr int) <- get in, write
  var result/eax: boolean <- %range-equal? data, 0, *end, text
  return result
}

# Moves past a line, and gives where it starts and where its newline is.
fn %take-line _in: (addr stream byte) -> _/eax: int, _/ecx: int {
  var in/esi: (addr stream byte) <- copy _in
  var read/edi: (addr int) <- get in, read
  var start/ebx: int <- copy *read
  skip-chars-not-matching in, 0xa/newline
  var end/ecx: int <- copy *read
  {
    var empty?/eax: boolean <- stream-empty? in
    compare empty?, 0
    break-if-!=
    increment *read
  }
  return start, end
}

fn next-stream-line-equal? _in: (addr stream byte), text: (addr array byte) -> _/eax: boolean {
  var in/esi: (addr stream byte) <- copy _in
  var data/edi: (addr array byte) <- get in, data
  var start/eax: int <- copy 0
  var end/ecx: int <- copy 0
  start, end <- %take-line in
  var result/eax: boolean <- %range-equal? data, start, end, text
  return result
}

# How many bytes a character has, by its first.
fn %utf8-size first: int -> _/ecx: int {
  var size/ecx: int <- copy 1
  {
    compare first, 0xc0
    break-if-<
    size <- increment
    compare first, 0xe0
    break-if-<
    size <- increment
    compare first, 0xf0
    break-if-<
    size <- increment
  }
  return size
}

# The first byte is the lowest. Gives -1 if the stream is empty.
fn read-code-point-utf8 in: (addr stream byte) -> _/eax: code-point-utf8 {
  {
    var empty?/eax: boolean <- stream-empty? in
    compare empty?, 0
    break-if-=
    return -1
  }
  var first/eax: byte <- stream-first in
  var lead/eax: int <- copy first
  var left/ecx: int <- %utf8-size lead
  var result/ebx: code-point-utf8 <- copy 0
  var weight/edx: int <- copy 1
  {
    var next/eax: byte <- read-byte in
    var part/eax: int <- copy next
    part <- multiply weight
    result <- or part
    weight <- shift-left 8
    left <- decrement
    break-if-=
    var empty?/eax: boolean <- stream-empty? in
    compare empty?, 0
    loop-if-=
  }
  return result
}

fn write-code-point-utf8 out: (addr stream byte), c: code-point-utf8 {
  var rest/eax: int <- copy c
  compare rest, 0
  break-if-=
  append-byte out, rest
  shift-right c, 8
  loop
}
