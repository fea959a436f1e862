# Words of a stream. A slice has a copy of its text, so that it may outlive the stream.

type slice {
  text: (handle array byte)
}

# Whether a byte is the delimiter. The delimiter -1 stands for any white space.
fn %delimits? c: byte, delimiter: int -> _/eax: boolean {
  var character/ecx: int <- copy c
  $yes: {
    compare character, delimiter
    break-if-=
    {
      compare delimiter, -1
      break-if-!=
      compare character, 0x20/space
      break-if-= $yes
      compare character, 9/tab
      break-if-= $yes
      compare character, 0xa/newline
      break-if-= $yes
      compare character, 0xd/return
      break-if-= $yes
    }
    return 0
  }
  return 1
}

fn %skip in: (addr stream byte), delimiter: int, matching?: boolean {
  var empty?/eax: boolean <- stream-empty? in
  compare empty?, 0
  break-if-!=
  var next/eax: byte <- stream-first in
  var matches?/eax: boolean <- %delimits? next, delimiter
  compare matches?, matching?
  break-if-!=
  var skipped/eax: byte <- read-byte in
  loop
}

fn skip-chars-matching in: (addr stream byte), delimiter: byte {
  var character/eax: int <- copy delimiter
  %skip in, character, 1
}

fn skip-chars-not-matching in: (addr stream byte), delimiter: byte {
  var character/eax: int <- copy delimiter
  %skip in, character, 0
}

fn skip-chars-matching-whitespace in: (addr stream byte) {
  %skip in, -1, 1
}

fn skip-chars-not-matching-whitespace in: (addr stream byte) {
  %skip in, -1, 0
}

fn %next-slice _in: (addr stream byte), delimiter: int, _out: (addr slice) {
  var in/esi: (addr stream byte) <- copy _in
  %skip in, delimiter, 1
  var position/ebx: (addr int) <- get in, read
  var start/ecx: int <- copy *position
  %skip in, delimiter, 0
  var data/esi: (addr array byte) <- get in, data
  var out/edi: (addr slice) <- copy _out
  var text/edi: (addr handle array byte) <- get out, text
  %copy-range data, start, *position, text
}

fn next-token in: (addr stream byte), delimiter: byte, out: (addr slice) {
  var character/eax: int <- copy delimiter
  %next-slice in, character, out
}

fn next-raw-word in: (addr stream byte), out: (addr slice) {
  %next-slice in, -1, out
}

# A comment, from its # to the end of the line, is one word.
fn next-word in: (addr stream byte), out: (addr slice) {
  skip-chars-matching-whitespace in
  var first/eax: byte <- stream-first in
  {
    compare first, 0x23/hash
    break-if-!=
    next-token in, 0xa/newline, out
    return
  }
  next-raw-word in, out
}

# Gives a slice that was never filled an empty text.
fn %slice-text _in: (addr slice), out: (addr handle array byte) {
  var in/esi: (addr slice) <- copy _in
  var home/esi: (addr handle array byte) <- get in, text
  {
    var text/eax: (addr array byte) <- lookup *home
    compare text, 0
    break-if-!=
    populate home, 0
  }
  copy-object home, out
}

fn slice-empty? in: (addr slice) -> _/eax: boolean {
  var result/eax: boolean <- slice-equal? in, ""
  return result
}

fn slice-equal? in: (addr slice), other: (addr array byte) -> _/eax: boolean {
  var storage: (handle array byte)
  var home/eax: (addr handle array byte) <- address storage
  %slice-text in, home
  var text/eax: (addr array byte) <- lookup storage
  var result/eax: boolean <- string-equal? text, other
  return result
}

fn slice-starts-with? in: (addr slice), prefix: (addr array byte) -> _/eax: boolean {
  var storage: (handle array byte)
  var home/eax: (addr handle array byte) <- address storage
  %slice-text in, home
  var text/eax: (addr array byte) <- lookup storage
  var result/eax: boolean <- string-starts-with? text, prefix
  return result
}

fn parse-decimal-int-from-slice in: (addr slice) -> _/eax: int {
  var storage: (handle array byte)
  var home/eax: (addr handle array byte) <- address storage
  %slice-text in, home
  var text/eax: (addr array byte) <- lookup storage
  var result/eax: int <- parse-decimal-int text
  return result
}

fn print-slice-to-real-screen in: (addr slice) {
  var storage: (handle array byte)
  var home/eax: (addr handle array byte) <- address storage
  %slice-text in, home
  var text/eax: (addr array byte) <- lookup storage
  print-string 0, text
}

fn _slice-to-string in: (addr slice), _out: (addr handle array byte) {
  var out/edi: (addr handle array byte) <- copy _out
  %slice-text in, out
  var text/eax: (addr array byte) <- lookup *out
  copy-array-object text, out
}
