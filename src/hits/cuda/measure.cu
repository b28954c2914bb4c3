// Each cluster's hits are listed side by side, and one thread measures it as the CPU would. Whole
// charges add up in any order, so a warp shares a large cluster of those.

#include <cub/device/device_merge_sort.cuh>
#include <cuda/std/functional>

#include "cuda/device/scan.cuh"
#include "cuda/device/shuffle.cuh"
#include "hits/cuda/work.hpp"
#include "hits/measure.hpp"
#include "hits/view.hpp"

namespace braggart::gpu {
namespace {

/// Each hit notes in `parents` how many of its cluster were counted before it.
__global__ void count_members(HitWork work) {
  const std::uint32_t i = thread_index();
  if (i < work.count && is_root_index(work.roots[i]))
    work.parents[i] = atomicAdd(&work.member_starts[work.roots[i] + 1], 1);
}

__global__ void place_members(HitWork work) {
  const std::uint32_t i = thread_index();
  if (i >= work.count) return;
  if (work.rule.sums_in_order()) {
    work.members[i] = i;  // to be sorted
  } else if (is_root_index(work.roots[i])) {
    work.members[work.member_starts[work.roots[i]] + work.parents[i]] = i;
  }
}

template <class Hits>
struct MemberOrder {
  const std::uint32_t* roots;
  SummingOrder<Hits> within_cluster;

  __device__ __noinline__ bool operator()(std::uint32_t a, std::uint32_t b) const {
    return roots[a] != roots[b] ? roots[a] < roots[b] : within_cluster(a, b);
  }
};

struct WholeWarp {
  __device__ static std::uint32_t rank() { return lane_index(); }
  __device__ static std::uint32_t size() { return warp_size; }
  __device__ static void merge_all(auto& part) { merge_over_warp(part); }
};

/// A whole warp calls this, each lane with a root or no_hit, and each root's lane gets its cluster.
template <class Sum, class Hits, class Take>
__device__ void measure_each(const Hits& hits, const HitWork& work, std::uint32_t root,
                             const Take& take) {
  constexpr std::uint32_t worth_a_warp = 48;
  const auto members_of = [&](std::uint32_t of) {
    const std::uint32_t start = work.member_starts[of];
    return ListView<std::uint32_t>{work.members + start, work.member_starts[of + 1] - start};
  };
  const bool is_large =
      std::is_integral_v<Sum> && root != no_hit && members_of(root).size > worth_a_warp;
  if (root != no_hit && !is_large) take(measure_cluster<Sum>(hits, members_of(root), work.rule));
  if constexpr (std::is_integral_v<Sum>) {
    for (unsigned lanes = __ballot_sync(all_lanes, is_large); lanes != 0; lanes &= lanes - 1) {
      const int lane = lowest_bit(lanes);
      const Cluster cluster = measure_cluster<Sum, WholeWarp>(
          hits, members_of(__shfl_sync(all_lanes, root, lane)), work.rule);
      if (lane_index() == lane) take(cluster);
    }
  }
}

template <class Sum, class Hits>
__global__ void apply_cuts(const __grid_constant__ Hits hits,
                           const __grid_constant__ HitWork work) {
  const std::uint32_t i = thread_index();
  measure_each<Sum>(
      hits, work, i < work.count && work.roots[i] == i ? i : no_hit,
      [&](const Cluster& cluster) { work.is_cut[i] = work.rule.passes_cuts(cluster) ? 0 : 1; });
}

template <class Sum, class Hits>
__global__ void measure_clusters(const __grid_constant__ Hits hits,
                                 const __grid_constant__ HitWork work) {
  const std::int64_t count = work.targets.counts->clusters;
  for (std::uint32_t first = warp_index() * warp_size; first < count; first += thread_count()) {
    const std::uint32_t label = first + lane_index();
    measure_each<Sum>(hits, work, label < count ? work.kept_roots[label] : no_hit,
                      [&](const Cluster& cluster) { work.targets.clusters[label] = cluster; });
  }
}

unsigned blocks_for(const HitWork& work) {
  return blocks_for_threads(static_cast<int>(work.count));
}

}  // namespace

template <class Hits>
void list_members_async(const Hits& hits, const HitWork& work, DeviceArray<std::byte>& work_space,
                        cudaStream_t stream) {
  const int count = static_cast<int>(work.count);
  clear_async(work.member_starts, count + 1, stream);
  count_members<<<blocks_for(work), block_size, 0, stream>>>(work);
  scan_async(work.member_starts, work.member_starts, count + 1, cuda::std::plus<std::uint32_t>(),
             work_space, stream);
  place_members<<<blocks_for(work), block_size, 0, stream>>>(work);
  check_launch();
  if (!work.rule.sums_in_order()) return;
  const MemberOrder<Hits> order{work.roots, {hits}};
  std::size_t bytes = 0;
  check(cub::DeviceMergeSort::SortKeys(nullptr, bytes, work.members, count, order, stream));
  check(cub::DeviceMergeSort::SortKeys(work_space.reserve_ample(bytes), bytes, work.members, count,
                                       order, stream));
}

template <class Hits>
void apply_cuts_async(const Hits& hits, const HitWork& work, cudaStream_t stream) {
  with_charge_sum(work.rule, [&]<class Sum>(Sum) {
    apply_cuts<Sum, Hits><<<blocks_for(work), block_size, 0, stream>>>(hits, work);
  });
  check_launch();
}

template <class Hits>
void measure_clusters_async(const Hits& hits, const HitWork& work, cudaStream_t stream) {
  with_charge_sum(work.rule, [&]<class Sum>(Sum) {
    measure_clusters<Sum, Hits>
        <<<blocks_for_up_to(work.count), block_size, 0, stream>>>(hits, work);
  });
  check_launch();
}

template void list_members_async(const HitView&, const HitWork&, DeviceArray<std::byte>&,
                                 cudaStream_t);
template void list_members_async(const Hit* const&, const HitWork&, DeviceArray<std::byte>&,
                                 cudaStream_t);
template void apply_cuts_async(const HitView&, const HitWork&, cudaStream_t);
template void apply_cuts_async(const Hit* const&, const HitWork&, cudaStream_t);
template void measure_clusters_async(const HitView&, const HitWork&, cudaStream_t);
template void measure_clusters_async(const Hit* const&, const HitWork&, cudaStream_t);

}  // namespace braggart::gpu
