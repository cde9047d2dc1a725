// Another user of the one core: 10 ms of arithmetic.
int main(void) {
  for (volatile int turn = 0; turn < 4000000; ++turn) {
  }
}
