# Assertions, and the ways in which a program stops early.

fn %fail file: (addr array byte), line: int, message: (addr array byte) {
  %put 2, file
  %put 2, ":"
  %put-decimal 2, line
  %put 2, ": "
  abort message
}

fn abort message: (addr array byte) {
  %put 2, "error: "
  %put 2, message
  %put 2, "\n"
  %exit 1
}

fn num-test-failures -> _/eax: int {
  var count/eax: (addr int) <- %global failures
  return *count
}

fn count-test-failure {
  var count/eax: (addr int) <- %global failures
  increment *count
}

fn check value: boolean, message: (addr array byte) {
  compare value, 0
  break-if-!=
  count-test-failure
  %put 2, message
  %put 2, "\n"
}

fn check-not value: boolean, message: (addr array byte) {
  compare value, 0
  break-if-=
  check 0, message
}

fn check-true value: boolean, message: (addr array byte) {
  check value, message
}

fn check-false value: boolean, message: (addr array byte) {
  check-not value, message
}

fn check-ints-equal _actual: int, expected: int, message: (addr array byte) {
  var actual/eax: int <- copy _actual
  compare actual, expected
  break-if-=
  count-test-failure
  %put 2, message
  %put 2, ": expected "
  %put-decimal 2, expected
  %put 2, ", but got "
  %put-decimal 2, actual
  %put 2, "\n"
}

fn check-strings-equal actual: (addr array byte), expected: (addr array byte), message: (addr array byte) {
  var size/ecx: int <- length actual
  %check-text actual, 0, size, expected, message
}

fn check-stream-equal _in: (addr stream byte), expected: (addr array byte), message: (addr array byte) {
  var in/esi: (addr stream byte) <- copy _in
  var data/eax: (addr array byte) <- get in, data
  var end/ecx: (addr int) <- get in, write
  %check-text data, 0, *end, expected, message
}

fn check-next-stream-line-equal _in: (addr stream byte), expected: (addr array byte), message: (addr array byte) {
  var in/esi: (addr stream byte) <- copy _in
  var data/edi: (addr array byte) <- get in, data
  var start/eax: int <- copy 0
  var end/ecx: int <- copy 0
  start, end <- %take-line in
  %check-text data, start, end, expected, message
}

fn %check-text text: (addr array byte), start: int, end: int, expected: (addr array byte), message: (addr array byte) {
  var same?/eax: boolean <- %range-equal? text, start, end, expected
  compare same?, 0
  break-if-!=
  count-test-failure
  %put 2, message
  %put 2, ": expected \""
  %put 2, expected
  %put 2, "\", but got \""
  %put-range 2, text, start, end
  %put 2, "\"\n"
}
