// What a single-threaded program expects of Linux.
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "cases.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

char** arguments = nullptr;

std::string content_of(const char* path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

void echo() {
  for (char** argument = arguments; *argument != nullptr; ++argument) std::cout << '[' << *argument << ']';
  if (const char* greeting = std::getenv("GREETING")) std::cout << greeting;
  for (std::string line; std::getline(std::cin, line);) std::cout << '<' << line << '>';
  std::cerr << "to standard error\n";
  std::exit(42);
}

void exceptions() {
  try {
    static_cast<void>(std::vector<int>().at(3));
  } catch (const std::out_of_range&) {
    return;
  }
  REQUIRE(false);
}

void files() {
  REQUIRE(mkdir("made", 0777) == 0);
  REQUIRE(mkdir("made", 0777) != 0 && errno == EEXIST);
  std::ofstream("made/b") << "one";
  std::ofstream("made/b", std::ios::app) << " two";
  REQUIRE(chdir("made") == 0 && rename("b", "c") == 0);
  std::ofstream("a") << "";
  struct stat status {};
  REQUIRE(stat("c", &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 7);
  REQUIRE(content_of("../made/./c") == "one two");

  const int file = open("c", O_RDONLY);
  const auto* mapped = static_cast<const char*>(mmap(nullptr, 7, PROT_READ, MAP_PRIVATE, file, 0));
  REQUIRE(std::strcmp(mapped, "one two") == 0 && lseek(file, -3, SEEK_END) == 4);
  REQUIRE(read(file, nullptr, 1) < 0 && errno == EFAULT && close(file) == 0);
  REQUIRE(close(file) < 0 && errno == EBADF);

  std::string names;
  DIR* listing = opendir(".");
  while (const dirent* entry = readdir(listing)) names += entry->d_name + std::string(" ");
  REQUIRE(names == ". .. a c " && unlink("a") == 0 && access("a", F_OK) != 0);
}

void more_files() {
  namespace fs = std::filesystem;
  std::ofstream("file") << "text";
  REQUIRE(fs::copy_file("file", "copy") && content_of("copy") == "text" && fs::create_directory("folder"));
  REQUIRE(open("file/", O_RDONLY) < 0 && errno == ENOTDIR);
  REQUIRE(open("absent/../file", O_RDONLY) < 0 && errno == ENOENT);
  REQUIRE(rmdir("folder/.") < 0 && errno == EINVAL);
  // The results folder is not among them.
  REQUIRE(std::distance(fs::directory_iterator("."), {}) == 3);
  std::FILE* unnamed = std::tmpfile();
  REQUIRE(unnamed != nullptr && std::fputc('x', unnamed) == 'x' && std::fseek(unnamed, 0, SEEK_SET) == 0 &&
          std::fgetc(unnamed) == 'x');
}

void prompt() {
  std::printf("number? ");
  std::getchar();
  _exit(0);
}

void flood() {
  std::ofstream("started").put('\n');
  for (int line = 0; line < 20'000; ++line) std::printf("line %010d\n", line);
}

/// Says for each argument whether it can be read, and written.
void reach() {
  for (char** path = arguments + 2; *path != nullptr; ++path) {
    std::cout << (open(*path, O_RDONLY) >= 0 ? 'r' : '-') << (open(*path, O_WRONLY | O_CREAT, 0666) >= 0 ? 'w' : '-')
              << ' ';
  }
}

/// Fails unless it finds the files as they were before any run.
void consume_input() {
  REQUIRE(std::distance(std::filesystem::directory_iterator("."), {}) == 2);  // with the scenario
  REQUIRE(content_of("input") == "fresh" && unlink("input") == 0 && mkdir("output", 0777) == 0);
  std::ofstream("output/log", std::ios::app) << "ran;";
  REQUIRE(content_of("output/log") == "ran;");
}

void memory() {
  constexpr std::size_t size = std::size_t{32} << 30;
  auto* huge = static_cast<volatile char*>(std::calloc(size, 1));
  huge[size - 1] = 1;
  REQUIRE(huge[size / 2] == 0 && huge[size - 1] == 1);
  void* volatile too_large = std::malloc(size << 10);
  REQUIRE(too_large == nullptr);

  auto* growing = static_cast<char*>(std::malloc(1 << 20));
  std::strcpy(growing, "kept");
  void* volatile in_the_way = std::malloc(1 << 20);
  growing = static_cast<char*>(std::realloc(growing, 1 << 26));
  REQUIRE(in_the_way != nullptr && std::strcmp(growing, "kept") == 0);

  // Code that the program writes, and then changes: mov w0, #N; ret
  auto* code = static_cast<unsigned*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (const unsigned answer : {1U, 2U}) {
    code[0] = 0x52800000 | answer << 5;
    code[1] = 0xd65f03c0;
    __builtin___clear_cache(reinterpret_cast<char*>(code), reinterpret_cast<char*>(code + 2));
    REQUIRE(reinterpret_cast<unsigned (*)()>(code)() == answer);
  }
}

void clocks() {
  const Clock::time_point start = Clock::now();
  sleep(3600);
  REQUIRE(Clock::now() - start >= 1h && Clock::now() - start < 1h + 10us && std::clock() < CLOCKS_PER_SEC / 100);

  const Clock::time_point before = Clock::now();
  long count = 1'250'000;
  asm volatile("1: subs %0, %0, 1\n b.ne 1b" : "+r"(count));
  REQUIRE(Clock::now() - before >= 1ms && Clock::now() - before < 1ms + 1us);
}

void random_numbers() {
  unsigned long first = 0;
  REQUIRE(getrandom(&first, sizeof first, 0) == sizeof first);
  std::cout << first << ' ' << std::ifstream("/dev/urandom").get() << ' ' << std::time(nullptr);
}

volatile std::sig_atomic_t last_signal = 0;
sigjmp_buf after_fault;

void signals() {
  std::signal(SIGUSR1, [](int number) { last_signal = number; });
  std::signal(SIGALRM, [](int number) { last_signal = number; });
  REQUIRE(std::raise(SIGUSR1) == 0 && last_signal == SIGUSR1);
  alarm(2);
  REQUIRE(sleep(10) >= 7 && last_signal == SIGALRM);
  sigset_t alarm_only;
  sigset_t before;
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarm_only, &before);
  last_signal = 0;
  alarm(1);
  REQUIRE(sigsuspend(&before) < 0 && last_signal == SIGALRM);
  REQUIRE(sigprocmask(SIG_SETMASK, nullptr, &before) == 0 && sigismember(&before, SIGALRM) == 1);

  std::signal(SIGSEGV, [](int) { siglongjmp(after_fault, 1); });
  if (sigsetjmp(after_fault, 1) != 0) return;
  *static_cast<volatile char*>(mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  REQUIRE(false);
}

void unknown_calls() {
  for (int i = 0; i < 3; ++i) REQUIRE(syscall(9999) == -1 && errno == ENOSYS);
  REQUIRE(fork() == -1 && errno == ENOSYS);
}

int* volatile nowhere = nullptr;

[[gnu::noinline]] void store_through(int* pointer) { *pointer = 1; }

void null_pointer() {
  std::puts("printed before the crash");
  store_through(nowhere);
  std::puts("not reached");
}

void large_array() {
  volatile char array[16 << 20];
  array[0] = 1;
  REQUIRE(array[0] == 1);
}

void uncaught() { throw std::runtime_error("nobody catches this"); }

void illegal_instruction() { asm volatile(".inst 0x04a0e3e0"); }  // SVE's cntw

void endless() {
  std::ofstream("started").put('\n');
  for (;;) asm volatile("");
}

void endless_indirect_branch() { asm volatile("1: adr x0, 1b\n br x0" ::: "x0"); }

}  // namespace

int main(int argc, char** argv) {
  arguments = argv;
  return run_case(argc, argv,
                  {CASE(echo), CASE(exceptions), CASE(files), CASE(more_files), CASE(prompt), CASE(flood), CASE(reach),
                   CASE(consume_input), CASE(memory), CASE(clocks), CASE(random_numbers), CASE(signals),
                   CASE(unknown_calls), CASE(null_pointer), CASE(large_array), CASE(uncaught),
                   CASE(illegal_instruction), CASE(endless), CASE(endless_indirect_branch)});
}
