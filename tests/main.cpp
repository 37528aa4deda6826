// The main function of the test programs. It keeps a run that tested nothing from passing.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <atomic>
#include <cstdio>
#include <string_view>

namespace {

/// Counts the cases that a run selects, and those of them that give up with `MESSAGE("skipped: REASON")`.
class Tally final : public doctest::IReporter {
 public:
  static inline bool finished = false;  ///< Not after a query, such as --help.
  static inline int cases = 0;
  static inline int skips = 0;

  explicit Tally(const doctest::ContextOptions& /*options*/) {}

  void log_message(const doctest::MessageData& message) override {
    if (std::string_view(message.m_string.c_str()).starts_with("skipped: ")) skipped_ = true;
  }
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {
    ++cases;
    if (skipped_.exchange(false)) ++skips;
  }
  void test_run_end(const doctest::TestRunStats& /*stats*/) override { finished = true; }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*error*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*result*/) override {}

 private:
  std::atomic<bool> skipped_ = false;  // a case may have threads
};

}  // namespace

int main(int argc, char** argv) {
  doctest::registerReporter<Tally>("tally", 1, false);
  const int status = doctest::Context(argc, argv).run();
  if (status != 0 || !Tally::finished) return status;
  if (Tally::cases == 0) {
    (void)std::puts("FAILED: the filters select no case");
    return 1;
  }
  if (Tally::skips == Tally::cases) (void)std::puts("SKIPPED: no case could run here");  // CTest looks for this
  return 0;
}
