/* Each access, call and division has a line to itself, and the optimiser has a use for every function. */
void report(int), first(int), second(int);
long long wide(long long);

static int get(const int *from, int index) {
  return from[index];
}

void add_all(int *restrict to, const int *from, int count) {
  for (int i = 0; i < count; i++) {
    int value = get(from, i);
    value = value * 3 + 1;
    to[i] = value;
  }
}

void clear(int *to, int count) {
  for (int i = 0; i < count; i++) {
    to[i] = 0;
  }
}

void gather(int *restrict total, const short *from, int count) {
  int i = 0;
  do {
    int value = from[i];
    if (value > 1000)
      break;
    *total += value;
    i += 1;
  } while (i < count);
}

int gcd(int a, int b) {
  if (b == 0)
    return a;
  int rest = a % b;
  return gcd(b, rest);
}

long long halves(const long long *from, long long by) {
  long long value = *from;
  value += by;
  long long part = value / by;
  part ^= value;
  return wide(part);
}

void choose(int which, int *to) {
  switch (which) {
  case 0:
    first(which);
    break;
  case 1:
    *to = 4;
    break;
  case 2:
    second(which + 1);
    break;
  case 3:
    report(9);
    break;
  case 4:
    to[2] = which;
  }
}

int crowded(const int *from) {
  int a = from[0];
  int b = from[3];
  int c = from[6];
  int d = from[9];
  int e = a * b + c;
  report(e);
  int f = c * d + a;
  report(f);
  int g = e / f;
  return a + b * c + d * e + f * g;
}
