// SPDX-License-Identifier: Apache-2.0
#include <gmock/gmock.h>

#include <Kokkos_Core.hpp>

#include "support/data.hpp"
#include "support/tools.hpp"

namespace {

/// Listing the tests sets up no environment, so it works where the back end's device is absent.
class KokkosEnvironment : public testing::Environment {
 public:
  KokkosEnvironment(int& argc, char** argv) : m_argc(argc), m_argv(argv) {}

  void SetUp() override {
    if (Kokkos::is_initialized()) return;
    Seira::Test::ask_tools_for_no_fences();
    Kokkos::initialize(m_argc, m_argv);
  }

 private:
  int& m_argc;
  char** m_argv;
};

}  // namespace

std::filesystem::path Seira::Test::data_folder() {
  const char* const chosen = std::getenv("SEIRA_TEST_DATA");
  return chosen != nullptr ? chosen : SEIRA_TEST_DATA;
}

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::AddGlobalTestEnvironment(new KokkosEnvironment(argc, argv));
  const int status = RUN_ALL_TESTS();
  if (Kokkos::is_initialized()) Kokkos::finalize();
  return status;
}
