#include "platform/debug/debug_information.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "base/demangle.h"
#include "base/files.h"

namespace gpuvp::platform {
namespace {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name of a member
#define FUNCTION(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))

struct Libdw {
  void* find(const char* name) {
    void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
    if (function == nullptr) is_whole = false;
    return function;
  }

  void* library = ::dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
  bool is_whole = true;
  FUNCTION(dwfl_begin);
  FUNCTION(dwfl_end);
  FUNCTION(dwfl_report_elf);
  FUNCTION(dwfl_report_end);
  FUNCTION(dwfl_attach_state);
  FUNCTION(dwfl_thread_state_registers);
  FUNCTION(dwfl_thread_state_register_pc);
  FUNCTION(dwfl_getthread_frames);
  FUNCTION(dwfl_frame_pc);
  FUNCTION(dwfl_module_getdwarf);
  FUNCTION(dwarf_addrdie);
  FUNCTION(dwarf_getsrc_die);
  FUNCTION(dwarf_linesrc);
  FUNCTION(dwarf_lineno);
  FUNCTION(dwarf_getscopes);
  FUNCTION(dwarf_getscopes_die);
  FUNCTION(dwarf_tag);
  FUNCTION(dwarf_attr_integrate);
  FUNCTION(dwarf_formstring);
  FUNCTION(dwarf_formudata);
  FUNCTION(dwarf_getsrcfiles);
  FUNCTION(dwarf_filesrc);
};

#undef FUNCTION

/// libdw is to look for no other file, on this host or on a server.
constexpr Dwfl_Callbacks only_this_file{.find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*,
                                                             const char*, GElf_Word, char**) { return -1; }};

/// libdw is shown one thread at a time, always under this number.
constexpr pid_t thread_number = 1;

std::string or_empty(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

struct DebugInformation::Reader {
  Reader(std::string_view image, std::uint64_t load_offset) {
    if (!libdw.is_whole) return;
    // The program's own file may have been replaced since it was read.
    const FileDescriptor copy(::memfd_create("program", MFD_CLOEXEC));
    if (!write_all(copy.get(), image) || (session = libdw.dwfl_begin(&only_this_file)) == nullptr) return;
    module = libdw.dwfl_report_elf(session, "program", "program", ::dup(copy.get()), load_offset, true);
    libdw.dwfl_report_end(session, nullptr, nullptr);

    static constexpr Dwfl_Thread_Callbacks callbacks{.next_thread = [](Dwfl*, void*, void**) { return 0; },
                                                     .get_thread = get_thread,
                                                     .memory_read = read_word,
                                                     .set_initial_registers = set_registers};
    can_unwind = module != nullptr && libdw.dwfl_attach_state(session, nullptr, thread_number, &callbacks, this);
  }

  ~Reader() {
    if (session != nullptr) libdw.dwfl_end(session);
  }

  static bool get_thread(Dwfl* /*session*/, pid_t /*number*/, void* self, void** thread_argument) {
    *thread_argument = self;
    return true;
  }

  static bool read_word(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* result, void* self) {
    const std::optional<std::uint64_t> word = (*static_cast<Reader*>(self)->read)(address);
    *result = word.value_or(0);
    return word.has_value();
  }

  static bool set_registers(Dwfl_Thread* thread, void* self) {
    const Reader& reader = *static_cast<Reader*>(self);
    const models::Registers& state = *reader.registers;
    reader.libdw.dwfl_thread_state_register_pc(thread, state.pc);
    // DWARF numbers the stack pointer after x30.
    return reader.libdw.dwfl_thread_state_registers(thread, 0, state.x.size(), state.x.data()) &&
           reader.libdw.dwfl_thread_state_registers(thread, static_cast<int>(state.x.size()), 1, &state.sp);
  }

  static int take_frame(Dwfl_Frame* frame, void* self) {
    Reader& reader = *static_cast<Reader*>(self);
    Dwarf_Addr pc = 0;
    bool is_exact = false;
    if (!reader.libdw.dwfl_frame_pc(frame, &pc, &is_exact)) return DWARF_CB_ABORT;
    // A return address is past its call, and may be in the next line or the next function.
    reader.frames.push_back(is_exact ? pc : pc - models::instruction_size);
    return reader.frames.size() < reader.most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
  }

  std::string text_of(Dwarf_Die& entry, unsigned name) const {
    Dwarf_Attribute attribute;
    return or_empty(libdw.dwarf_formstring(libdw.dwarf_attr_integrate(&entry, name, &attribute)));
  }

  Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) const {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    libdw.dwarf_formudata(libdw.dwarf_attr_integrate(&entry, name, &attribute), &number);
    return number;
  }

  /// The inlined calls that `address` lies in, innermost first.
  std::vector<Dwarf_Die> inlined_calls(Dwarf_Die& unit, Dwarf_Addr address) const {
    // The first list leaves an inlined function for where it was defined, and the second for where it was called.
    Dwarf_Die* lexical = nullptr;
    Dwarf_Die* nested = nullptr;
    const int count =
        libdw.dwarf_getscopes(&unit, address, &lexical) > 0 ? libdw.dwarf_getscopes_die(lexical, &nested) : 0;
    std::vector<Dwarf_Die> calls;
    for (Dwarf_Die& scope : std::span(nested, std::max(count, 0))) {
      if (libdw.dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
    }
    std::free(lexical);
    std::free(nested);
    return calls;
  }

  Libdw libdw;
  Dwfl* session = nullptr;
  Dwfl_Module* module = nullptr;
  bool can_unwind = false;

  // Of the present call of `unwind`.
  const models::Registers* registers = nullptr;
  const ReadWord* read = nullptr;
  std::size_t most_frames = 0;
  std::vector<std::uint64_t> frames;
};

DebugInformation::DebugInformation(std::string_view image, std::uint64_t load_offset)
    : reader_(std::make_unique<Reader>(image, load_offset)) {}

DebugInformation::~DebugInformation() = default;

std::vector<std::uint64_t> DebugInformation::unwind(const models::Registers& registers, const ReadWord& read,
                                                    std::size_t most_frames) {
  Reader& reader = *reader_;
  if (!reader.can_unwind) return {};
  reader.registers = &registers;
  reader.read = &read;
  reader.most_frames = most_frames;
  // A damaged stack ends in an error, and the frames up to there are still good.
  reader.libdw.dwfl_getthread_frames(reader.session, thread_number, Reader::take_frame, &reader);
  return std::exchange(reader.frames, {});
}

std::vector<SourcePlace> DebugInformation::places_at(std::uint64_t address) const {
  if (reader_->module == nullptr) return {};
  const Libdw& libdw = reader_->libdw;
  Dwarf_Addr bias = 0;
  Dwarf* information = libdw.dwfl_module_getdwarf(reader_->module, &bias);
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (libdw.dwarf_addrdie(information, address - bias, &unit) == nullptr) return {};
  Dwarf_Line* line = libdw.dwarf_getsrc_die(&unit, address - bias);
  if (line == nullptr || libdw.dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};

  std::vector<SourcePlace> places{{.file = or_empty(libdw.dwarf_linesrc(line, nullptr, nullptr))}};
  libdw.dwarf_lineno(line, &places.back().line);
  for (Dwarf_Die& call : reader_->inlined_calls(unit, address - bias)) {
    const std::string symbol = reader_->text_of(call, DW_AT_linkage_name);
    places.back().function = symbol.empty() ? reader_->text_of(call, DW_AT_name) : readable_name(symbol);
    const Dwarf_Word file = reader_->number_of(call, DW_AT_call_file);
    places.push_back({.file = or_empty(libdw.dwarf_filesrc(files, file, nullptr, nullptr)),
                      .line = static_cast<int>(reader_->number_of(call, DW_AT_call_line))});
  }
  return places;
}

}  // namespace gpuvp::platform
