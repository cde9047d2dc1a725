/* Part of mpi.h. A program may name these, and builds; if it calls one, its job ends with the call's name. */

/* clang-format off */
#define GPUVP_MPI_UNSUPPORTED_CALLS(X) \
  X(MPI_Accumulate) X(MPI_Alltoallw) X(MPI_Close_port) X(MPI_Comm_accept) X(MPI_Comm_connect) \
  X(MPI_Comm_create_errhandler) X(MPI_Comm_create_keyval) X(MPI_Comm_delete_attr) X(MPI_Comm_disconnect) \
  X(MPI_Comm_free_keyval) X(MPI_Comm_get_name) X(MPI_Comm_get_parent) X(MPI_Comm_idup) X(MPI_Comm_join) \
  X(MPI_Comm_remote_group) X(MPI_Comm_remote_size) X(MPI_Comm_set_attr) X(MPI_Comm_set_name) X(MPI_Comm_spawn) \
  X(MPI_Comm_spawn_multiple) X(MPI_Comm_test_inter) X(MPI_Compare_and_swap) X(MPI_Dist_graph_create) \
  X(MPI_Dist_graph_create_adjacent) X(MPI_Dist_graph_neighbors) X(MPI_Dist_graph_neighbors_count) \
  X(MPI_Errhandler_free) X(MPI_Fetch_and_op) X(MPI_File_close) X(MPI_File_delete) X(MPI_File_get_amode) \
  X(MPI_File_get_atomicity) X(MPI_File_get_byte_offset) X(MPI_File_get_errhandler) X(MPI_File_get_group) \
  X(MPI_File_get_info) X(MPI_File_get_position) X(MPI_File_get_position_shared) X(MPI_File_get_size) \
  X(MPI_File_get_type_extent) X(MPI_File_get_view) X(MPI_File_iread) X(MPI_File_iread_all) X(MPI_File_iread_at) \
  X(MPI_File_iread_at_all) X(MPI_File_iread_shared) X(MPI_File_iwrite) X(MPI_File_iwrite_all) X(MPI_File_iwrite_at) \
  X(MPI_File_iwrite_at_all) X(MPI_File_iwrite_shared) X(MPI_File_open) X(MPI_File_preallocate) X(MPI_File_read) \
  X(MPI_File_read_all) X(MPI_File_read_all_begin) X(MPI_File_read_all_end) X(MPI_File_read_at) \
  X(MPI_File_read_at_all) X(MPI_File_read_at_all_begin) X(MPI_File_read_at_all_end) X(MPI_File_read_ordered) \
  X(MPI_File_read_ordered_begin) X(MPI_File_read_ordered_end) X(MPI_File_read_shared) X(MPI_File_seek) \
  X(MPI_File_seek_shared) X(MPI_File_set_atomicity) X(MPI_File_set_errhandler) X(MPI_File_set_info) \
  X(MPI_File_set_size) X(MPI_File_set_view) X(MPI_File_sync) X(MPI_File_write) X(MPI_File_write_all) \
  X(MPI_File_write_all_begin) X(MPI_File_write_all_end) X(MPI_File_write_at) X(MPI_File_write_at_all) \
  X(MPI_File_write_at_all_begin) X(MPI_File_write_at_all_end) X(MPI_File_write_ordered) \
  X(MPI_File_write_ordered_begin) X(MPI_File_write_ordered_end) X(MPI_File_write_shared) X(MPI_Get) \
  X(MPI_Get_accumulate) X(MPI_Get_elements) X(MPI_Graph_create) X(MPI_Graph_get) X(MPI_Graph_neighbors) \
  X(MPI_Graph_neighbors_count) X(MPI_Graphdims_get) X(MPI_Group_compare) X(MPI_Group_difference) \
  X(MPI_Group_intersection) X(MPI_Group_range_excl) X(MPI_Group_range_incl) X(MPI_Group_union) X(MPI_Iallgather) \
  X(MPI_Iallgatherv) X(MPI_Iallreduce) X(MPI_Ialltoall) X(MPI_Ialltoallv) X(MPI_Ialltoallw) X(MPI_Ibarrier) \
  X(MPI_Ibcast) X(MPI_Iexscan) X(MPI_Igather) X(MPI_Igatherv) X(MPI_Improbe) X(MPI_Imrecv) \
  X(MPI_Ineighbor_allgather) X(MPI_Ineighbor_allgatherv) X(MPI_Ineighbor_alltoall) X(MPI_Ineighbor_alltoallv) \
  X(MPI_Ineighbor_alltoallw) X(MPI_Info_get) X(MPI_Info_get_nkeys) X(MPI_Intercomm_create) X(MPI_Intercomm_merge) \
  X(MPI_Ireduce) X(MPI_Ireduce_scatter) X(MPI_Ireduce_scatter_block) X(MPI_Iscan) X(MPI_Iscatter) X(MPI_Iscatterv) \
  X(MPI_Lookup_name) X(MPI_Mprobe) X(MPI_Mrecv) X(MPI_Neighbor_allgather) X(MPI_Neighbor_allgatherv) \
  X(MPI_Neighbor_alltoall) X(MPI_Neighbor_alltoallv) X(MPI_Neighbor_alltoallw) X(MPI_Open_port) X(MPI_Publish_name) \
  X(MPI_Put) X(MPI_Raccumulate) X(MPI_Request_get_status) X(MPI_Rget) X(MPI_Rget_accumulate) X(MPI_Rput) \
  X(MPI_Topo_test) X(MPI_Type_create_darray) X(MPI_Type_get_contents) X(MPI_Type_get_envelope) \
  X(MPI_Type_get_true_extent) X(MPI_Type_lb) X(MPI_Type_ub) X(MPI_Unpublish_name) X(MPI_Win_allocate) \
  X(MPI_Win_allocate_shared) X(MPI_Win_attach) X(MPI_Win_complete) X(MPI_Win_create) X(MPI_Win_create_dynamic) \
  X(MPI_Win_create_keyval) X(MPI_Win_delete_attr) X(MPI_Win_detach) X(MPI_Win_fence) X(MPI_Win_flush) \
  X(MPI_Win_flush_all) X(MPI_Win_flush_local) X(MPI_Win_flush_local_all) X(MPI_Win_free) X(MPI_Win_free_keyval) \
  X(MPI_Win_get_attr) X(MPI_Win_get_errhandler) X(MPI_Win_get_group) X(MPI_Win_get_info) X(MPI_Win_get_name) \
  X(MPI_Win_lock) X(MPI_Win_lock_all) X(MPI_Win_post) X(MPI_Win_set_attr) X(MPI_Win_set_errhandler) \
  X(MPI_Win_set_info) X(MPI_Win_set_name) X(MPI_Win_shared_query) X(MPI_Win_start) X(MPI_Win_sync) X(MPI_Win_test) \
  X(MPI_Win_unlock) X(MPI_Win_unlock_all) X(MPI_Win_wait)
/* clang-format on */

#ifdef __cplusplus
#define GPUVP_MPI_DECLARE(name) int name(...);
#else
#define GPUVP_MPI_DECLARE(name) int name();
#endif
GPUVP_MPI_UNSUPPORTED_CALLS(GPUVP_MPI_DECLARE)
#undef GPUVP_MPI_DECLARE

/* What those calls take. NOLINTBEGIN: the standard's names */
enum { MPI_WIN_NULL, MPI_LOCK_EXCLUSIVE, MPI_LOCK_SHARED };
enum { MPI_FILE_NULL, MPI_SEEK_SET, MPI_SEEK_CUR, MPI_SEEK_END };
enum {
  MPI_MODE_CREATE = 1,
  MPI_MODE_RDONLY = 2,
  MPI_MODE_WRONLY = 4,
  MPI_MODE_RDWR = 8,
  MPI_MODE_EXCL = 16,
  MPI_MODE_APPEND = 32,
  MPI_MODE_DELETE_ON_CLOSE = 64,
  MPI_MODE_UNIQUE_OPEN = 128
};
enum {
  MPI_MODE_NOCHECK = 1,
  MPI_MODE_NOPRECEDE = 2,
  MPI_MODE_NOPUT = 4,
  MPI_MODE_NOSTORE = 8,
  MPI_MODE_NOSUCCEED = 16
};
#define MPI_REPLACE (-1)
#define MPI_NO_OP (-2)
#define MPI_ROOT (-3)
#define MPI_UNWEIGHTED ((int*)0)
#define MPI_ARGV_NULL ((char**)0)
#define MPI_ERRCODES_IGNORE ((int*)0)
/* NOLINTEND */
