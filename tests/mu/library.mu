fn test-numbers-as-text {
  var storage: (stream byte 0x40)
  var s/esi: (addr stream byte) <- address storage
  write-int32-decimal s, 0x80000000
  write s, "\n"
  write-int32-decimal s, 0
  write s, "\n"
  write-int32-hex s, -0x77
  check-next-stream-line-equal s, "-2147483648", "the least"
  var same?/eax: boolean <- next-stream-line-equal? s, "0"
  check-true same?, "zero"
  check-next-stream-line-equal s, "0xffffff89", "hex"
  clear-stream s
  write s, "-120\n"
  var n/eax: int <- parse-decimal-int-from-stream s
  check-ints-equal n, -0x78, "from a stream"
  n <- parse-hex-int "-0x1f"
  check-ints-equal n, -0x1f, "hex"
  n <- parse-decimal-int "2147483647"
  check-ints-equal n, 0x7fffffff, "decimal"
}

fn test-arithmetic {
  var quotient/eax: int <- copy 0
  var remainder/edx: int <- copy 0
  quotient, remainder <- integer-divide -7, 2
  check-ints-equal quotient, -3, "quotient"
  check-ints-equal remainder, -1, "remainder"
  quotient <- repeated-shift-left 3, 4
  quotient <- repeated-shift-right quotient, 1
  check-ints-equal quotient, 0x18, "shifts"
  var digit?/eax: boolean <- hex-digit? 0x66
  check digit?, "f"
  digit? <- decimal-digit? 0x3a
  check-false digit?, "a colon"
}

fn test-strings {
  var answer/eax: boolean <- string-equal? "ab", "abc"
  check-not answer, "longer"
  answer <- string-equal? "", ""
  check answer, "empty"
  answer <- string-starts-with? "abc", "ab"
  check answer, "prefix"
  answer <- string-starts-with? "a", "ab"
  check-not answer, "too short"
  var storage: (handle array byte)
  var home/edi: (addr handle array byte) <- address storage
  substring "añ€😀z", 1, 3, home
  var text/eax: (addr array byte) <- lookup storage
  check-strings-equal text, "ñ€😀", "characters"
  substring "abc", 5, 1, home
  text <- lookup storage
  check-strings-equal text, "", "past the end"
}

fn test-streams {
  var a-storage: (stream byte 8)
  var a/esi: (addr stream byte) <- address a-storage
  var b-storage: (stream byte 8)
  var b/edi: (addr stream byte) <- address b-storage
  write a, "€uro"
  var overflow?/eax: boolean <- try-write a, "pean"
  check overflow?, "no room"
  var c/eax: code-point-utf8 <- read-code-point-utf8 a
  var bits/ecx: int <- copy c
  check-ints-equal bits, 0xac82e2, "the first byte is the lowest"
  var rest: (handle array byte)
  var home/ecx: (addr handle array byte) <- address rest
  stream-to-array a, home
  write-stream b, a
  write-code-point-utf8 b, c
  check-stream-equal b, "uro€", "moved"
  var text/eax: (addr array byte) <- lookup rest
  check-strings-equal text, "uro", "what was unread"
  rewind-stream a
  var same?/eax: boolean <- stream-data-equal? a, "€uro"
  check same?, "still there"
}

fn test-slices {
  var storage: (stream byte 0x20)
  var s/esi: (addr stream byte) <- address storage
  var word-storage: slice
  var word/edi: (addr slice) <- address word-storage
  var answer/eax: boolean <- slice-empty? word
  check answer, "never filled"
  write s, "12-34 \tword # a note\n"
  next-token s, 0x2d, word
  {
    var n/eax: int <- parse-decimal-int-from-slice word
    check-ints-equal n, 0xc, "token"
  }
  next-word s, word
  next-word s, word
  answer <- slice-equal? word, "word"
  check answer, "word"
  next-word s, word
  answer <- slice-starts-with? word, "# a n"
  check answer, "comment"
  next-word s, word
  answer <- slice-empty? word
  check answer, "the end"
}
