// Another user of the one core: about 10 ms of arithmetic.
int main() {
  for (volatile int turn = 0; turn < 4'000'000;) turn = turn + 1;
}
