// SPDX-License-Identifier: Apache-2.0
#include "gpu_awareness.hpp"

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>

#include <string_view>

namespace Seira::Impl {
namespace {

#if defined(OPEN_MPI)

/// The library may have been built without the extension.
bool extension_says_yes(const char* name) {
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, name));
  return query != nullptr && query() == 1;
}

/// One of Open MPI's parameters of type bool.
bool is_switched_on(const char* name) {
  int level = 0;
  MPI_Query_thread(&level);
  // Open MPI 4 takes the level of this call for that of MPI too.
  if (MPI_T_init_thread(level, &level) != MPI_SUCCESS) return false;
  int index = 0;
  int count = 0;
  int value = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
    MPI_T_cvar_read(handle, &value);
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  return value != 0;
}

bool is_loaded(std::string_view library) {
  const auto matches = [](dl_phdr_info* each, std::size_t /*size*/, void* wanted) {
    const std::string_view path = each->dlpi_name;
    return path.find(*static_cast<std::string_view*>(wanted)) != std::string_view::npos ? 1 : 0;
  };
  return dl_iterate_phdr(matches, &library) != 0;
}

bool takes_cuda_memory() {
  if (!extension_says_yes("MPIX_Query_cuda_support")) return false;
  // Before version 5 that answer is fixed when Open MPI is built. The support can still be switched
  // off, or the messages can go through a UCX that has none.
  return OMPI_MAJOR_VERSION >= 5 || (is_switched_on("opal_cuda_support") &&
                                     (!is_loaded("mca_pml_ucx") || is_loaded("libuct_cuda")));
}
bool takes_hip_memory() { return extension_says_yes("MPIX_Query_rocm_support"); }

#elif defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)

/// MPICH's query, which the libraries that derive from it have too, Cray's among them.
bool supports(int kind) {
  int supported = 0;
  return MPIX_GPU_query_support(kind, &supported) == MPI_SUCCESS && supported != 0;
}
bool takes_cuda_memory() { return supports(MPIX_GPU_SUPPORT_CUDA); }
bool takes_hip_memory() { return supports(MPIX_GPU_SUPPORT_HIP); }

#else

bool takes_cuda_memory() { return false; }
bool takes_hip_memory() { return false; }

#endif

}  // namespace

bool mpi_takes_device_memory(const std::string& back_end) {
  // The answer cannot change, and Open MPI's tool interface is slow to start.
  static const bool takes = back_end == "Cuda" ? takes_cuda_memory() : takes_hip_memory();
  return takes;
}

}  // namespace Seira::Impl
