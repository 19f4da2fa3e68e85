#!/bin/sh
# bundle-mpi.sh BUILD: adds gpuops.comm to the bundle, and enough of Open MPI for one machine.
set -eu

build=$1
bundle=$build/bundle
mpi=$bundle/mpi
folder() { ompi_info --parsable --path "$1" | cut -d: -f3; }

mkdir -p "$mpi/bin" "$mpi/lib" "$mpi/components" "$mpi/share"
cp "$build/libgpuops-comm.so" "$build/bare-allreduce" "$bundle"
cp -L "$(command -v mpirun)" "$mpi/bin/mpirun"
cp -RL "$(pkg-config --variable=libdir pmix)/pmix" "$mpi/pmix"
cp -RL "$(folder pkgdatadir)" "$mpi/share/openmpi"
for component in allocator_basic allocator_bucket bml_r2 btl_self btl_vader coll_basic coll_libnbc \
    coll_self coll_tuned errmgr_default_app errmgr_default_hnp ess_hnp ess_pmi ess_singleton \
    filem_raw grpcomm_direct iof_hnp odls_default oob_tcp op_avx osc_sm plm_isolated pmix_ext3x \
    pmix_isolated pml_ob1 reachable_weighted regx_fwd rmaps_round_robin rml_oob routed_direct \
    routed_radix rtc_hwloc schizo_ompi schizo_orte shmem_mmap state_app state_hnp; do
    cp -L "$(folder pkglibdir)/mca_$component.so" "$mpi/components"
done

ldd "$mpi/bin/mpirun" "$mpi"/components/* |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|z|dl|rt|pthread)\.so/ { print $3 }' | sort -u |
    xargs cp -L -t "$mpi/lib"

cat - tools/one-machine.sh >"$mpi/environment" <<'END'
# Sourced in the bundle's root, to use its Open MPI.
export PATH="$PWD/mpi/bin:$PATH" LD_LIBRARY_PATH="$PWD/mpi/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export OPAL_PREFIX="$PWD/mpi" OPAL_PKGDATADIR="$PWD/mpi/share/openmpi" OPAL_SYSCONFDIR="$PWD/mpi"
export OMPI_MCA_mca_base_component_path="$PWD/mpi/components"
export PMIX_PKGLIBDIR="$PWD/mpi/pmix" PMIX_MCA_mca_base_component_path="$PWD/mpi/pmix" PMIX_MCA_gds=hash
END
