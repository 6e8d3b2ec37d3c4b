//! Regions and devices as Score-P 8 and 9 spell them.

use cube_io::*;

use crate::support::total;

/// Name, paradigm, role and file, and the metric of the built-in hierarchy that gets the time.
const REGIONS: &str = "\
hipSetDevice|hip:HIP_API|wrapper|HIP|hip_stream
hipLaunchKernel|hip:HIP_API|wrapper|HIP|hip_kernel_launches
hipEventRecord|hip:HIP_API|wrapper|HIP|hip_time
hipHostMalloc|hip:HIP_MALLOC|allocate|HIP|hip_malloc
hipMemcpy|hip:HIP_MEMCPY|rma|HIP|hip_memcpy
hipMemcpyAsync|hip:HIP_MEMCPY|data transfer|HIP|hip_memcpy
hipDeviceSynchronize|hip:HIP_SYNC|wrapper|HIP|hip_sync
step(float*)|hip:HIP_KERNEL|function|HIP|hip_kernel_executions
step(float*)|hip|kernel|HIP|hip_kernel_executions
hipPhase|hip:ROCTX|user|HIP|comp
hipPhase|hip:ROCTX|function|HIP|comp
assemble|cuda:NVTX|user||comp
cuFFT|cuda:solver|function||comp
assemble|cuda|function||comp
cuMemcpyHtoD_v2|cuda|function|CUDRV|cuda_comm
cudaMemcpy|cuda|function||cuda_comm
cudaMemcpy|unknown|unknown||cuda_comm
DEVICE SYNCHRONIZE|cuda|implicit barrier|CUDA_SYNC|cuda_sync
step|cuda|function|CUDA_KERNEL|cuda_kernel_executions
step|cuda|kernel|CUDA_KERNEL|cuda_kernel_executions
GPU IDLE|cuda|artificial|CUDA_IDLE|idle_gpus
COMPUTE IDLE|cuda|artificial|CUDA_IDLE|idle_gpus
BUFFER FLUSH|opencl|artificial|OPENCL_FLUSH|overhead
cl_int clFinish( cl_command_queue )|opencl|wrapper|OpenCL|opencl_sync
WAIT FOR COMMAND QUEUE|opencl|artificial|OPENCL_SYNC|opencl_sync
step|opencl|kernel|OPENCL_KERNEL|opencl_kernel_executions
acc_wait@a.c:3|openacc|wrapper|a.c|openacc_sync
acc_compute@a.c:3|openacc|wrapper|a.c|openacc_time
!$omp target @a.c:9|openmp target|taskwait|a.c|omp_target_time
!$omp target submit @a.c:9|openmp target|wrapper|a.c|omp_target_kernel_launches
!$omp target data op @a.c:9|openmp target|data transfer|a.c|omp_target_transfer
!$omp target alloc @a.c:9|openmp target|allocate|a.c|omp_target_transfer
!$omp target (kernel execution) @a.c:9|openmp target|kernel|a.c|omp_target_kernel_executions
!$omp target (kernel execution) @a.c:9|openmp target|function|a.c|omp_target_kernel_executions
!$omp taskgroup @a.c:4|openmp|barrier|a.c|omp_taskwait
!$omp taskwait depend @a.c:4|openmp|taskwait|a.c|omp_taskwait
!$omp implementation barrier @a.c:4|openmp|implicit barrier|a.c|omp_ibarrier
!$omp taskloop @a.c:4|openmp|loop|a.c|comp
omp_init_nest_lock_with_hint|openmp|wrapper|OMP|omp_lock_api
int pthread_join( pthread_t, void** )|pthread|thread wait|PTHREAD|pthread_management
int pthread_mutex_lock( pthread_mutex_t* )|pthread|wrapper|PTHREAD|pthread_lock_api
int pthread_cond_wait( pthread_cond_t*, pthread_mutex_t* )|pthread|wrapper|PTHREAD|pthread_conditional
void* shmem_malloc( size_t size )|shmem|allocate|SHMEM|shmem_memory_mgmt_time
void shmem_quiet( void )|shmem|rma|SHMEM|shmem_time
ssize_t write( int, const void* spread, size_t )|io|file io|POSIX|io_writing_time
dgemm_|libwrap:BLAS|wrapper|blas.h|libwrap_time
malloc|memory|allocate|MEMORY|comp
MPI_phase|user:solver|user|a.c|comp
axpy|kokkos:Kokkos parallel_for|parallel|KOKKOS|comp
kokkos_deep_copy|kokkos:Kokkos deep copy|data transfer|KOKKOS|comp
solve|sampling|function||comp
solve|COMPILER|function||comp
gaspi_wait|gaspi|function||unknown_paradigm_time";

#[test]
fn each_region_has_its_place_and_only_computation_is_useful() {
    for line in REGIONS.lines() {
        let [name, paradigm, role, file, metric] = line.split('|').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let region = Region::new(name, paradigm, role).with_source(file, None, None);
        let computes = ["comp", "libwrap_time", "io_writing_time"].contains(&metric)
            || metric.ends_with("_kernel_executions");
        assert_eq!(region.class().is_useful(), computes, "{line}");

        let mut builder = ProfileBuilder::new();
        let time = builder.add_metric(Metric::new("time", DataType::Double, "sec"));
        let region = builder.add_region(region);
        let cnode = builder.add_cnode(Cnode::new(region, None));
        builder.add_process(0, 1);
        builder.set(time, cnode, LocationId(0), 1.0);
        let profile = builder.build().unwrap();
        let profile = profile.remap(&RemapOptions::default()).unwrap();
        assert_eq!(
            [metric, "comp"].map(|metric| total(&profile, metric).ok()),
            [Some(1.0), Some(f64::from(computes))],
            "{line}"
        );
    }
}

type Properties<'a> = &'a [(&'a str, &'a str)];

fn attributes(properties: Properties<'_>) -> Attributes {
    let pairs = properties.iter();
    pairs
        .map(|&(key, value)| (key.into(), value.into()))
        .collect()
}

/// A process for each machine and device node. Without a class, its stream has the properties.
fn system(streams: &[(u32, &str, Properties<'_>)]) -> Definitions {
    let mut system = Definitions::default();
    system.system_nodes = ["a", "b"]
        .map(|name| SystemNode::new(name, "node", None))
        .into();
    for (rank, &(machine, class, properties)) in (0..).zip(streams) {
        let process = Group::process(format!("Rank {rank}"), rank, SystemNodeId(machine));
        let mut stream = Location::thread("CUDA[0:7]", 0, GroupId(system.groups.len() as u32));
        stream.kind = LocationKind::Accelerator;
        system.groups.push(process.clone());
        if class.is_empty() {
            stream.attributes = attributes(properties);
        } else {
            let mut node = SystemNode::new("0", class, process.node);
            node.attributes = attributes(properties);
            let nodes = &mut system.system_nodes;
            let place = nodes
                .iter()
                .position(|it| *it == node)
                .unwrap_or(nodes.len());
            nodes.push(node);
            let mut context = Group::process("Context", 9, SystemNodeId(place as u32));
            context.kind = GroupKind::Accelerator;
            context.attributes = attributes(&[("Creating location group", &process.name)]);
            stream.group = GroupId(system.groups.len() as u32);
            system.groups.push(context);
        }
        system.locations.push(stream);
    }
    system
}

#[test]
fn processes_share_a_device_where_the_file_says_so() {
    use DeviceIdentity::{Hardware, Name, Node};
    let devices = |streams: &[_]| -> Vec<_> {
        let devices = system(streams).devices().into_iter();
        devices
            .map(|it| (it.processes.len(), it.identity))
            .collect()
    };
    let (cuda, bus) = ("CUDA Device", "PCI Bus ID");
    let [one, two]: [Properties<'_>; 2] = [&[(bus, "1")], &[(bus, "2")]];
    assert_eq!(devices(&[(0, cuda, &[][..]); 2]), [(2, Node)]);
    assert_eq!(
        devices(&[(0, cuda, one), (0, "OpenCL Device", one)]),
        [(2, Hardware)]
    );
    assert_eq!(
        devices(&[(0, "", one), (0, "", one), (0, "", two)]),
        [(2, Hardware), (1, Hardware)]
    );
    assert_eq!(
        devices(&[(0, cuda, one), (1, cuda, one)]),
        [(1, Hardware); 2]
    );
    assert_eq!(devices(&[(0, "", &[][..]); 2]), [(1, Name); 2]);
    // Two parts of one card.
    let [a, b] = ["a", "b"].map(|uuid| [(bus, "1"), ("UUID", uuid)]);
    assert_eq!(
        devices(&[(0, cuda, &a[..]), (0, cuda, &b[..])]),
        [(1, Hardware); 2]
    );
    // Each process saw its own card as number 0.
    let both = [one[0], two[0]];
    assert_eq!(devices(&[(0, cuda, &both[..]); 2]), [(1, Name); 2]);
    assert_eq!(devices(&[(0, "Kokkos Device", &[][..])]), []);
}

#[test]
fn kokkos_offloads_its_deep_copies_only_to_a_device() {
    let mut definitions = system(&[(0, "Kokkos Device", &[])]);
    definitions.regions = vec![Region::new("kokkos_deep_copy", "kokkos", "rma")];
    assert!(definitions.region_classes()[0].is_offload());
    definitions.locations.clear();
    assert!(definitions.region_classes()[0].is_useful());
}
