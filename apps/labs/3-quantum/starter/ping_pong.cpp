// Runs on gpuvp's own cores. Two threads pass a ball back and forth, and then one adds up an array alone.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

namespace {

constexpr int rallies = 200;
std::atomic<int> ball{0};
volatile int numbers[4096];

void play(int side) {
  for (int turn = side; turn < 2 * rallies; turn += 2) {
    while (ball.load() != turn) {
    }
    ball.store(turn + 1);
  }
}

double nanoseconds() { return static_cast<double>(std::chrono::steady_clock::now().time_since_epoch().count()); }

}  // namespace

int main() {
  std::thread partner(play, 1);
  double start = nanoseconds();
  play(0);
  std::printf("a rally takes %.0f ns\n", (nanoseconds() - start) / rallies);
  partner.join();

  start = nanoseconds();
  int sum = 0;
  for (int index = 0; index < 10'000'000; ++index) sum += numbers[index % 4096];
  std::printf("the sum takes %.0f us\n", (nanoseconds() - start) / 1000);
  return sum;
}
