int printf(const char *, ...);
int seen;

int scale(int value, int by) {
  seen += value;
  printf("%d\n", seen);
  return value / by;
}

static inline int twice(int value) {
  int once = scale(value, 3);
  return once + seen;
}

__attribute__((noinline)) int tally(int count) {
  int total = 0;
  for (int i = 0; i < count; i++)
    total += twice(i + 7);
  return total;
}

int main(int argc, char **argv) {
  int total = tally(argc + 2);
  return total == 0;
}
