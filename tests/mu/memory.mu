type point {
  x: int
  y: float
}

type node {
  place: point
  next: (handle node)
}

fn test-copies {
  var cell: int
  check-ints-equal cell, 0, "starts as zero"
  copy-to cell, 0x1ff
  var low/eax: byte <- copy-byte cell
  var same/ecx: byte <- copy low
  var wide/edx: int <- copy same
  check-ints-equal wide, 0xff, "copy-byte"
  var kept: (addr int)
  var pointer/esi: (addr int) <- address cell
  copy-to kept, pointer
  var again/edi: (addr int) <- copy kept
  check-ints-equal *again, 0x1ff, "an addr on the stack"
  var null/edi: (addr int) <- copy 0
  wide <- copy null
  check-ints-equal wide, 0, "null as an int"
}

fn test-comparing-addresses {
  var cells: (array int 2)
  var first/esi: (addr int) <- index cells, 0
  var second/edi: (addr int) <- index cells, 1
  var kept: (addr int)
  copy-to kept, first
  {
    compare first, second
    break-if-addr>=
    compare kept, first
    break-if-!=
    compare kept, 0
    break-if-=
    return
  }
  check 0, "addresses"
}

fn test-bytes-leave-their-neighbours {
  var text/esi: (addr array byte) <- copy "abcd"
  var place/edi: (addr byte) <- index text, 1
  var letter/eax: int <- copy 0x158
  copy-byte-to *place, letter
  place <- index text, 2
  copy-to *place, 0x59
  increment *place
  check-strings-equal text, "aXZd", "bytes"
}

fn test-arrays-and-offsets {
  var storage: (array node 3)
  var nodes/esi: (addr array node) <- address storage
  var size/eax: int <- length storage
  check-ints-equal size, 3, "length on the stack"
  var last/ecx: (offset node) <- copy 0
  last <- compute-offset nodes, 2
  var kept: (offset node)
  copy-to kept, last
  var again/edx: (offset node) <- copy kept
  var item/edi: (addr node) <- index storage, again
  var place/edi: (addr point) <- get item, place
  var x/edi: (addr int) <- get place, x
  copy-to *x, 7
  var item/edi: (addr node) <- index nodes, last
  var place/edi: (addr point) <- get *item, place
  var twin: point
  var twin-address/eax: (addr point) <- address twin
  copy-object place, twin-address
  clear-object place
  var x/edi: (addr int) <- get place, x
  check-ints-equal *x, 0, "cleared"
  x <- get twin, x
  check-ints-equal *x, 7, "copied"
}

fn test-a-loop-clears-its-variables {
  var turns/ecx: int <- copy 2
  {
    var cells: (array int 0x40)
    var cell/eax: (addr int) <- index cells, 0x3f
    check-ints-equal *cell, 0, "zero on each turn"
    copy-to *cell, 1
    turns <- decrement
    loop-if-!=
  }
}

fn test-registers-come-back {
  var outer/eax: int <- copy 1
  {
    var inner/eax: int <- copy 2
    break
  }
  check-ints-equal outer, 1, "the outer variable"
}

fn push _head: (addr handle node), value: int {
  var fresh: (handle node)
  var home/esi: (addr handle node) <- address fresh
  allocate home
  var item/eax: (addr node) <- lookup fresh
  var head/edi: (addr handle node) <- copy _head
  var next/ecx: (addr handle node) <- get item, next
  copy-handle *head, next
  var place/ecx: (addr point) <- get item, place
  var x/ecx: (addr int) <- get place, x
  var n/edx: int <- copy value
  copy-to *x, n
  copy-handle fresh, head
}

fn test-a-list-that-outgrows-one-piece-of-heap {
  var list: (handle node)
  var head/esi: (addr handle node) <- address list
  var n/ecx: int <- copy 0x1000
  {
    push head, n
    n <- decrement
    loop-if->
  }
  {
    var item/eax: (addr node) <- lookup *head
    compare item, 0
    break-if-=
    var place/edx: (addr point) <- get item, place
    var x/edx: (addr int) <- get place, x
    n <- add *x
    head <- get item, next
    loop
  }
  check-ints-equal n, 0x800800, "the sum"
}

fn test-handle-equality {
  var a: (handle int)
  var b: (handle int)
  var home/esi: (addr handle int) <- address a
  allocate home
  var same?/eax: boolean <- handle-equal? a, b
  check-not same?, "different"
  home <- address b
  copy-handle a, home
  same? <- handle-equal? a, b
  check same?, "the same"
  free-object home
}

fn swap a: (addr _T), b: (addr _T) {
  var spare: _T
  var place/eax: (addr _T) <- address spare
  copy-object a, place
  copy-object b, a
  copy-object place, b
}

fn first _items: (addr array _T) -> _/eax: _T {
  var items/esi: (addr array _T) <- copy _items
  var item/eax: (addr _T) <- index items, 0
  return *item
}

fn test-generic-functions {
  var storage: (handle array int)
  var home/eax: (addr handle array int) <- address storage
  populate home, 2
  var items/esi: (addr array int) <- lookup storage
  var a/ecx: (addr int) <- index items, 0
  var b/edx: (addr int) <- index items, 1
  copy-to *b, 5
  swap a, b
  var n/eax: int <- first items
  check-ints-equal n, 5, "ints"
  var letter/eax: byte <- first "Mu"
  var n/eax: int <- copy letter
  check-ints-equal n, 0x4d, "bytes"
}

fn test-a-stream-of-compounds {
  var storage: (handle stream node)
  var home/eax: (addr handle stream node) <- address storage
  populate-stream home, 2
  var nodes/esi: (addr stream node) <- lookup storage
  var item-storage: node
  var item/edi: (addr node) <- address item-storage
  var place/ecx: (addr point) <- get item, place
  var y/ecx: (addr float) <- get place, y
  write-to-stream nodes, item
  fill-in-rational y, 5, 2
  write-to-stream nodes, item
  var answer/eax: boolean <- stream-full? nodes
  check answer, "full"
  read-from-stream nodes, item
  var bits/edx: int <- reinterpret *y
  check-ints-equal bits, 0, "the first"
  read-from-stream nodes, item
  bits <- reinterpret *y
  check-ints-equal bits, 0x40200000, "the second"
  answer <- stream-empty? nodes
  check answer, "empty"
}

fn max a: int, b: int -> _/eax: int {
  var result/xmm0: float <- convert a
  var other/xmm1: float <- convert b
  result <- max other
  var whole/eax: int <- convert result
  return whole
}

fn test-a-function-with-a-primitives-name {
  var larger/eax: int <- max 3, 4
  check-ints-equal larger, 4, "max"
}
