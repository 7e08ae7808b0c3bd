// SPDX-License-Identifier: Apache-2.0
#include "support/npy.hpp"

#include <bit>
#include <cmath>

#include "support/lines.hpp"

namespace Seira::Perf {

namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
T read_value(std::istream& input) {
  T value{};
  if (!input.read(reinterpret_cast<char*>(&value), sizeof(T)))
    throw InputError("the file ends too early");
  return value;
}

/// The header's dictionary, without blanks or quotes.
std::string read_header(std::istream& input) {
  std::string magic(8, ' ');
  if (!input.read(magic.data(), 8) || !magic.starts_with("\x93NUMPY"))
    throw InputError("not a .npy file");
  std::string header;
  for (auto left = magic[6] == 1 ? read_value<std::uint16_t>(input)
                                 : read_value<std::uint32_t>(input);
       left > 0; --left) {
    const char c = read_value<char>(input);
    if (c != ' ' && c != '\'' && c != '"') header += c;
  }
  return header;
}

std::string field(const std::string& header, const std::string& key, const char* ends) {
  const std::size_t at = header.find(key);
  if (at == std::string::npos) throw InputError("the header lacks " + key);
  return header.substr(at + key.size(), header.find_first_of(ends, at) - at - key.size());
}

std::vector<float> to_c_order(const std::vector<float>& values,
                              const std::vector<std::int64_t>& extents) {
  std::vector<float> result(values.size());
  for (std::size_t from = 0; from < values.size(); ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::int64_t extent : extents) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    result[to] = values[from];
  }
  return result;
}

std::vector<float> read_array(std::istream& input, const std::vector<std::int64_t>& extents) {
  const std::string header = read_header(input);
  const std::string type = field(header, "descr:", ",}");
  if (type != "<f4" && type != "<f8")
    throw InputError("the type is " + in_quotes(type) +
                     ", but must be float32 or float64, little-endian");
  std::string shape = field(header, "shape:(", ")");
  if (shape.ends_with(',')) shape.pop_back();
  std::string wanted;
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    wanted += (wanted.empty() ? "" : ",") + std::to_string(extent);
    count *= extent;
  }
  if (shape != wanted)
    throw InputError("the shape is " + in_quotes(shape) + ", but must be " + in_quotes(wanted));
  std::vector<float> values;
  while (std::ssize(values) < count) {
    values.push_back(type == "<f4" ? read_value<float>(input)
                                   : static_cast<float>(read_value<double>(input)));
    if (!std::isfinite(values.back()))
      throw InputError("value " + std::to_string(values.size() - 1) + " is not finite");
  }
  return field(header, "fortran_order:", ",}") == "True" ? to_c_order(values, extents) : values;
}

}  // namespace

std::vector<float> read_npy(const std::string& path, const std::vector<std::int64_t>& extents) {
  std::ifstream input = open_input(path);
  try {
    return read_array(input, extents);
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

}  // namespace Seira::Perf
