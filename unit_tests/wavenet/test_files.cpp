// SPDX-License-Identifier: Apache-2.0
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <sstream>

#include "support/arguments.hpp"
#include "support/npy.hpp"
#include "wavenet/files.hpp"

namespace Seira::WaveNet {

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class WaveNetFiles : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(m_folder); }
  void TearDown() override { std::filesystem::remove_all(m_folder); }

  /// The values count from 1.
  template <class T = float>
  std::string write(const std::string& name, const std::string& shape, int count,
                    const std::string& type = "<f4", const char* fortran = "False") {
    const std::string header = "{'descr': '" + type + "', 'fortran_order': " + fortran +
                               ", 'shape': (" + shape + "), }   \n";
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), 1);
    std::string path = m_folder + "/" + name + ".npy";
    std::ofstream output(path, std::ios::binary);
    output << "\x93NUMPY\1" << '\0' << static_cast<char>(header.size()) << '\0' << header;
    output.write(reinterpret_cast<const char*>(values.data()), count * sizeof(T));
    return path;
  }

  std::string m_folder = testing::TempDir() + "seira-npy-" + std::to_string(getpid());
};

TEST_F(WaveNetFiles, NpyTypesAndOrders) {
  EXPECT_THAT(Perf::read_npy(write("a", "2,", 2), {2}), ElementsAre(1, 2));
  EXPECT_THAT(Perf::read_npy(write<double>("a", "2, 3", 6, "<f8", "True"), {2, 3}),
              ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT([&] { Perf::read_npy(write("a", "2,", 1), {2}); },
              ThrowsMessage<Perf::InputError>(HasSubstr("ends too early")));
}

TEST_F(WaveNetFiles, AModelIsReadByRowsAndAWrongArrayIsNamed) {
  const Shape shape{2, 1, 3, {1, 2}};
  for (const auto& [name, extents] : {std::pair{"Eprev", "2, 3"},
                                      {"Ecur", "2, 3"},
                                      {"W1", "3, 1"},
                                      {"b1", "3,"},
                                      {"W2", "3, 3"},
                                      {"b2", "3,"},
                                      {"Wprev", "2, 4, 2"},
                                      {"Wcur", "2, 4, 2"},
                                      {"bh", "2, 4"},
                                      {"Wres", "2, 2, 2"},
                                      {"bres", "2, 2"},
                                      {"Wskip", "2, 1, 2"},
                                      {"bskip", "2, 1"}}) {
    write(name, extents, 16);
  }
  const Model model = read_model(m_folder, shape);
  EXPECT_EQ(model.e_cur(1, 0), 4);
  EXPECT_EQ(model.layers[1].w_cur(2, 1), 14);
  EXPECT_EQ(model.layers[1].b_res(0), 3);
  const auto read = [&] { read_model(m_folder, shape); };
  write("Wres", "2, 2, 3", 16);
  EXPECT_THAT(read, ThrowsMessage<Perf::InputError>(
                        HasSubstr("Wres.npy: the shape is \"2,2,3\", but must be \"2,2,2\"")));
  write("bh", "2, 4", 16, "<i4");
  EXPECT_THAT(read, ThrowsMessage<Perf::InputError>(HasSubstr("bh.npy: the type is \"<i4\"")));
}

TEST_F(WaveNetFiles, AWavHoldsTheDecodedSamples) {
  std::ostringstream output;
  write_wav(output, {0, 128, 255, 191}, 256, 2, 8000);
  using namespace std::string_literals;
  EXPECT_EQ(
      output.str(),
      "RIFF\x2C\0\0\0WAVEfmt \x10\0\0\0\1\0\2\0\x40\x1F\0\0\0\x7D\0\0\4\0\x10\0data\x08\0\0\0"s +
          "\x01\x80\x03\x00\xFF\x7F\x71\x07"s);
}

}  // namespace

}  // namespace Seira::WaveNet
