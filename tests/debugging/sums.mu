fn square n: int -> _/eax: int {
  var result/eax: int <- copy n
  result <- multiply n
  print-int32-decimal 0/screen, result
  return result
}

fn sum-squares limit: int -> _/eax: int {
  var total/ecx: int <- copy 0
  var i/edx: int <- copy 1
  {
    compare i, limit
    break-if->
    var term/eax: int <- square i
    total <- add term
    i <- increment
    loop
  }
  return total
}

fn main -> _/ebx: int {
  var total/eax: int <- sum-squares 3
  print-int32-decimal 0/screen, total
  return 0
}
