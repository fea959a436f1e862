/* The C functions that the Mu reference implementation's native tests call. */
struct four { long a; int b; short c; char d; };
struct pointers { void *data, *code; };
struct mixed { struct { float x; int y; } inner; double z; };

void foo_func(struct four given, long *a, int *b, short *c, char *d) {
  *a = given.a, *b = given.b, *c = given.c, *d = given.d;
}

void bar_func(struct pointers given, void **data, void **code) { *data = given.data, *code = given.code; }

struct mixed baz_func(struct mixed given, float *x, int *y, double *z, struct mixed *copy) {
  *x = given.inner.x, *y = given.inner.y, *z = given.z;
  return *copy = (struct mixed){{4, 5}, 6};
}

double one_level(double x, double (*f)(double)) {
  double first = f(x);
  return first + f(x + 1);
}

int ping(int n, int (*peer)(int, void *)) { return n == 0 ? 1 : n * peer(n - 1, ping); }

void giver(void (*give)(int)) {
  for (int n = 1; n <= 10; n++) give(n);
}

int taker(int (*take)(void)) {
  int product = 1;
  for (int n = take(); n >= 0; n = take()) product *= n;
  return product;
}
