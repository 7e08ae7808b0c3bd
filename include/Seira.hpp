// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/copy_if.hpp>
#include <Seira/algorithms/parallel_scan.hpp>
#include <Seira/algorithms/scan.hpp>
#include <Seira/algorithms/scan_stages.hpp>
#include <Seira/algorithms/wavefront.hpp>
#include <Seira/instance/access.hpp>
#include <Seira/instance/deep_copy.hpp>
#include <Seira/instance/dual_view.hpp>
#include <Seira/instance/instance.hpp>
#include <Seira/instance/make_view.hpp>
#include <Seira/instance/mirror.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/instance/parallel_reduce.hpp>
#include <Seira/instance/pool.hpp>
#include <Seira/instance/resize.hpp>
#include <Seira/ordered/fast_math.hpp>
#include <Seira/ordered/flags.hpp>
#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/packet.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/ordered/prefetch.hpp>
#include <Seira/program/run.hpp>
#include <Seira/sparse/gauss_seidel.hpp>
#include <Seira/sparse/ilu0.hpp>
#include <Seira/sparse/triangular_solver.hpp>
