#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "base/split.h"
#include "platform/cluster/logs/formats.h"
#include "platform/cluster/logs/sacct_row.h"

// The output of Slurm's `sacct --parsable` or `--parsable2`.
namespace gpuvp::platform::cluster {
namespace {

constexpr std::size_t rows_searched = 30;
/// sacct does not escape the separator in these.
constexpr std::string_view free_text_titles[] = {"JobName", "Constraints", "SubmitLine",   "Comment",
                                                 "WorkDir", "Extra",       "AdminComment", "SystemComment"};

/// sacct takes the start of a name for the first of its fields that starts so. These are the ones that can be meant.
constexpr std::string_view shortened_titles[] = {
    "Account",  "AllocCPUS", "AllocNodes", "AllocTRES", "Cluster",  "Elapsed",   "Eligible",
    "JobID",    "JobName",   "NCPUS",      "NNodes",    "NodeList", "Partition", "ReqMem",
    "ReqNodes", "ReqTRES",   "Start",      "State",     "Submit",   "Suspended", "Timelimit"};

std::string full_title(std::string_view written) {
  const std::string_view name = written.substr(0, written.find('%'));
  const auto* title = std::ranges::find_if(shortened_titles, [&](std::string_view full) {
    return name.size() > 2 && same_but_for_case(full.substr(0, name.size()), name);
  });
  return std::string(title == std::end(shortened_titles) ? name : *title);
}

bool is_sacct(const Header& header) { return header.width() > 1 && (header.has("JobID") || header.has("JobIDRaw")); }

/// "12", "12_3", "12_[4-9%2]" or "12+0"; a step has a dot and its name after that.
bool is_id(std::string_view text) {
  const std::string_view of_job = text.substr(0, text.find_first_of(".["));
  return !of_job.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0 &&
         of_job.find_first_not_of("0123456789_+") == std::string_view::npos;
}

bool is_step(std::string_view id) { return id.find('.') < id.find('['); }

class SacctReader {
 public:
  SacctReader(const Header& header, const TableReader& table, LogBuilder& builder)
      : header_(header),
        fields_(header, date_order_in(table.top()), builder.options()),
        separator_(table.separator()),
        builder_(builder) {
    for (const std::string_view title : free_text_titles) {
      // Lists of resources have commas too, so a surplus cell could be anywhere.
      if (header.has(title) && separator_ != ',') free_text_.push_back(header.find_first({title}));
    }
    builder.contents().has_times = fields_.has_times();
    if (!fields_.has_gpus())
      builder.contents().notices.emplace_back("no job has a GPU, since there is no field AllocTRES");
  }

  void read(const Row& row) {
    if (header_.is_repeated_by(row)) return builder_.skip("header line");
    if (row.cells.size() <= header_.width() || free_text_.empty()) return read_whole(row);
    // The surplus cells are pieces of some free text. Taking them for another's shifts the fields between, which fail.
    for (const Column& column : std::span(free_text_).first(free_text_.size() - 1)) {
      try {
        return read_joined(row, column);
      } catch (const InputError&) {
        continue;
      }
    }
    read_joined(row, free_text_.back());
  }

  void finish() {
    std::vector<Job>& jobs = builder_.jobs();
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      const Attempt& attempt = attempts_[index];
      if (attempt.doubts.has_no_end) jobs[index].run_time = latest_ - *attempt.start;
      if (jobs[index].submit == longest_time) jobs[index].submit = latest_;
    }
    using Doubts = SacctJob::Doubts;
    assume(&Doubts::is_running, "still running in the log, and taken to end where it does");
    assume(&Doubts::is_uneven, "the GPUs do not divide by the nodes, so each node's are rounded up");
    assume(&Doubts::is_heterogeneous, "part of a heterogeneous job, and scheduled apart from its other parts");
    assume(&Doubts::is_array_range, "a range of an array's tasks that never started, counted as one job");
    if (builder_.options().shards_per_gpu) return;
    assume(&Doubts::has_shards,
           fmt::format("a GPU is taken to have {} shards. Set jobs.shards_per_gpu", SacctFields::usual_shards_per_gpu));
  }

 private:
  /// The one that stands for its job.
  struct Attempt {
    std::optional<LogTime> start;
    SacctJob::Doubts doubts;
  };

  void read_joined(Row row, const Column& column) {
    const auto first = row.cells.begin() + static_cast<std::ptrdiff_t>(column.index);
    const auto end = first + static_cast<std::ptrdiff_t>(row.cells.size() - header_.width() + 1);
    std::string text(*first);
    std::for_each(first + 1, end, [&](std::string_view piece) { text.append(1, separator_).append(piece); });
    *first = text;
    row.cells.erase(first + 1, end);
    read_whole(row);
  }

  void read_whole(const Row& row) {
    header_.check(row);
    const std::string_view id = fields_.id(row);
    if (!is_id(id))
      throw InputError(fmt::format("JobID: {} is not one such as 1234, 1234_5 or 1234.batch", quoted_cell(id)));
    if (is_step(id)) return builder_.skip("job step");

    SacctJob attempt = fields_.job(row);
    attempt.logged.gpu_types = attempt.gpu_types;
    attempt.logged.mig = attempt.mig;
    Job job = builder_.job_of(attempt.logged);
    for (const LogTime time : {job.submit, attempt.start.value_or(latest_), attempt.end.value_or(latest_)}) {
      if (time != longest_time) latest_ = std::max(latest_, time);
    }
    const auto [entry, is_new] = places_.try_emplace(std::string(id).append(fields_.cluster(row)), attempts_.size());
    if (!is_new && merge(entry->second, job, attempt)) return;
    entry->second = attempts_.size();
    builder_.jobs().push_back(std::move(job));
    attempts_.push_back({attempt.start, attempt.doubts});
  }

  /// Takes a further row with the id of the job at `place`. False if it is another job, since ids wrap around.
  bool merge(std::size_t place, Job& job, const SacctJob& attempt) {
    Job& known = builder_.jobs()[place];
    if (job.user != known.user) {
      // A spreadsheet turns the step 1234.0 into 1234, and a step has no user.
      if (job.user == none) builder_.skip("job step");
      return job.user == none;
    }
    builder_.skip("further row of a requeued or repeated job");
    job.submit = known.submit = std::min(job.submit, known.submit);
    // Joined files may show one run at several moments, in any order.
    const auto progress = [](const std::optional<LogTime>& start, const SacctJob::Doubts& doubts, const Job& run) {
      return std::pair(start, doubts.is_running ? run.run_time : longest_time);
    };
    const bool is_later =
        job.run_time != never_started && progress(attempt.start, attempt.doubts, job) >=
                                             progress(attempts_[place].start, attempts_[place].doubts, known);
    if (is_later || known.run_time == never_started) {
      known = std::move(job);
      attempts_[place] = {attempt.start, attempt.doubts};
    }
    return true;
  }

  void assume(bool SacctJob::Doubts::*doubt, std::string_view what) {
    builder_.assume(std::ranges::count_if(attempts_, [&](const Attempt& attempt) { return attempt.doubts.*doubt; }),
                    what);
  }

  const Header& header_;
  SacctFields fields_;
  char separator_;
  LogBuilder& builder_;
  std::vector<Column> free_text_;
  std::unordered_map<std::string, std::size_t> places_;  ///< in the builder's jobs, by id and cluster
  std::vector<Attempt> attempts_;                        ///< one for each of those jobs
  LogTime latest_{};
};

Header header_of_fields(TableReader& table, const std::vector<std::string>& fields) {
  std::vector<std::string_view> titles(fields.begin(), fields.end());
  if (!is_sacct(Header(titles)))
    throw InputError("the list of its fields needs JobID or JobIDRaw, and at least one more");
  const Column id = Header(titles).find_first({"JobID", "JobIDRaw"});
  const auto has_rows_of = [&](std::size_t width) {
    return table.search("|,;\t", rows_searched, [&](const Row& row) {
      return row.cells.size() == width && is_id(row.text(id)) && (width == fields.size() || row.cells.back().empty());
    });
  };
  // With -p, rows end in a separator.
  if (!has_rows_of(fields.size()) && !has_rows_of(fields.size() + 1)) {
    table.search("|", 1, [](const Row& /*row*/) { return true; });
    throw InputError(
        fmt::format("its rows do not fit the list of fields: line 1 has {}, and the list names {}. Give the list that "
                    "sacct was given",
                    table.row().cells.size(), fields.size()));
  }
  titles.resize(table.row().cells.size());
  table.rewind();
  return Header(titles);
}

/// Tells the user of output that is sacct's, and cannot be read as it is.
void refuse_other_output(TableReader& table) {
  if (table.search(" ", rows_searched,
                   [](const Row& row) { return !row.cells.front().starts_with(';') && is_sacct(Header(row.cells)); })) {
    throw InputError("it is sacct's output in columns of fixed width, which cuts values short. Run sacct with -P");
  }
  const auto is_row = [](const Row& row) { return row.cells.size() > 2 && std::ranges::any_of(row.cells, is_id); };
  if (table.search("|", 1, is_row)) {
    throw InputError(
        "it looks like sacct's output without a header line. Name its fields as sacct was given them: with --fields "
        "JobID,User,... for inspect, or with jobs.fields in a scenario");
  }
}

}  // namespace

bool read_sacct_log(TableReader& table, LogBuilder& builder) {
  std::optional<Header> header = table.find_header(is_sacct);
  if (!header && !builder.options().fields.empty()) header = header_of_fields(table, builder.options().fields);
  if (!header) {
    refuse_other_output(table);
    return false;
  }
  SacctReader reader(*header, table, builder);
  builder.read_rows(table, [&](const Row& row) { reader.read(row); });
  reader.finish();
  return true;
}

std::vector<std::string> parse_field_list(std::string_view text) {
  std::vector<std::string> fields = split_words(text, ",| \n");
  for (std::string& field : fields) field = full_title(field);
  return fields;
}

}  // namespace gpuvp::platform::cluster
