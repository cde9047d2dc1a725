// C++ that calls the runtime from OpenMP's threads.
#include "check.h"

int main() {
  int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
  {
    char* byte = on_device<char>();
    OK(cudaMemset(byte, 2, 1));
    sum += fetch(byte);
  }
  EXPECT_EQ(sum, 6);
  return failures;
}
