# Standard input.

# The next byte, or -1 at the end.
fn %next-input -> _/eax: int {
  var home/ebx: (addr handle stream byte) <- %global input
  var in/esi: (addr stream byte) <- lookup *home
  {
    compare in, 0
    break-if-!=
    populate-stream home, 0x1000
    in <- lookup *home
  }
  {
    var empty?/eax: boolean <- stream-empty? in
    compare empty?, 0
    break-if-=
    clear-stream in
    var data/edi: (addr array byte) <- get in, data
    var room/ecx: int <- length data
    var first/edi: (addr byte) <- index data, 0
    var count/ecx: int <- %read 0, first, room
    {
      compare count, 0
      break-if->
      return -1
    }
    var end/eax: (addr int) <- get in, write
    copy-to *end, count
  }
  var next/eax: byte <- read-byte in
  var result/eax: int <- copy next
  return result
}

# Appends a line with its newline, or nothing at the end of the input.
fn read-line-from-real-keyboard out: (addr stream byte) {
  var next/eax: int <- %next-input
  compare next, -1
  break-if-=
  append-byte out, next
  compare next, 0xa
  loop-if-!=
}

# Gives 0 at the end of the input.
fn read-key-from-real-keyboard -> _/eax: code-point-utf8 {
  var storage: (stream byte 4)
  var bytes/esi: (addr stream byte) <- address storage
  var next/eax: int <- %next-input
  {
    compare next, -1
    break-if-!=
    return 0
  }
  var left/ecx: int <- %utf8-size next
  {
    append-byte bytes, next
    left <- decrement
    break-if-=
    next <- %next-input
    compare next, -1
    loop-if-!=
  }
  var key/eax: code-point-utf8 <- read-code-point-utf8 bytes
  return key
}
