/* MPI for gpuvp's simulated cores. It is C89, since the programs that include it may be. */
#ifndef GPUVP_MPI_H
#define GPUVP_MPI_H

#include <stddef.h>

/* NOLINTBEGIN: the standard's names, and C */
#ifdef __cplusplus
extern "C" {
#endif

#define MPI_VERSION 3
#define MPI_SUBVERSION 1
#define GPUVP_MPI 1

typedef int MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Group, MPI_Info, MPI_Op, MPI_Request;
typedef int MPI_File, MPI_Message, MPI_Win, MPI_Fint;
typedef long MPI_Aint;
typedef long long MPI_Count, MPI_Offset;
typedef void MPI_User_function(void* in, void* in_out, int* count, MPI_Datatype* type);

typedef struct MPI_Status {
  int MPI_SOURCE, MPI_TAG, MPI_ERROR;
  int gpuvp_cancelled;
  size_t gpuvp_bytes;
} MPI_Status;

#define MPI_ANY_SOURCE (-1)
#define MPI_ANY_TAG (-1)
#define MPI_PROC_NULL (-2)
#define MPI_UNDEFINED (-32766)
#define MPI_BOTTOM ((void*)0)
#define MPI_IN_PLACE ((void*)1)
#define MPI_STATUS_IGNORE ((MPI_Status*)0)
#define MPI_STATUSES_IGNORE ((MPI_Status*)0)
#define MPI_MAX_PROCESSOR_NAME 256
#define MPI_MAX_ERROR_STRING 256
#define MPI_MAX_LIBRARY_VERSION_STRING 256
#define MPI_MAX_OBJECT_NAME 64
#define MPI_BSEND_OVERHEAD 0

enum { MPI_COMM_NULL, MPI_COMM_WORLD, MPI_COMM_SELF };
enum { MPI_GROUP_NULL, MPI_GROUP_EMPTY };
enum { MPI_ERRHANDLER_NULL, MPI_ERRORS_ARE_FATAL, MPI_ERRORS_RETURN };
enum { MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE };
enum { MPI_IDENT, MPI_CONGRUENT, MPI_SIMILAR, MPI_UNEQUAL };
enum { MPI_ORDER_C, MPI_ORDER_FORTRAN };
enum { MPI_TAG_UB = 1, MPI_WTIME_IS_GLOBAL };
#define MPI_COMM_TYPE_SHARED 1
#define MPI_REQUEST_NULL 0
#define MPI_INFO_NULL 0

enum {
  MPI_SUCCESS,
  MPI_ERR_BUFFER,
  MPI_ERR_COUNT,
  MPI_ERR_TYPE,
  MPI_ERR_TAG,
  MPI_ERR_COMM,
  MPI_ERR_RANK,
  MPI_ERR_REQUEST,
  MPI_ERR_ROOT,
  MPI_ERR_GROUP,
  MPI_ERR_OP,
  MPI_ERR_TOPOLOGY,
  MPI_ERR_DIMS,
  MPI_ERR_ARG,
  MPI_ERR_UNKNOWN,
  MPI_ERR_TRUNCATE,
  MPI_ERR_OTHER,
  MPI_ERR_INTERN,
  MPI_ERR_IN_STATUS,
  MPI_ERR_PENDING,
  MPI_ERR_NO_MEM,
  MPI_ERR_UNSUPPORTED_OPERATION,
  MPIX_ERR_PROC_FAILED, /* the other rank's node has failed */
  MPI_ERR_LASTCODE
};

/* Macros, so that C++ takes each for an int, as in MPI_Datatype type = wide ? MPI_DOUBLE : other. */
#define MPI_DATATYPE_NULL 0
#define MPI_INT8_T 1
#define MPI_UINT8_T 2
#define MPI_INT16_T 3
#define MPI_UINT16_T 4
#define MPI_INT32_T 5
#define MPI_UINT32_T 6
#define MPI_INT64_T 7
#define MPI_UINT64_T 8
#define MPI_FLOAT 9
#define MPI_DOUBLE 10
#define MPI_LONG_DOUBLE 11
#define MPI_C_FLOAT_COMPLEX 12
#define MPI_C_DOUBLE_COMPLEX 13
#define MPI_2INT 14
#define MPI_SHORT_INT 15
#define MPI_LONG_INT 16
#define MPI_FLOAT_INT 17
#define MPI_DOUBLE_INT 18
/* Each of these is a handle of its own, since programs switch on them. */
#define MPI_CHAR 19
#define MPI_SIGNED_CHAR 20
#define MPI_UNSIGNED_CHAR 21
#define MPI_BYTE 22
#define MPI_PACKED 23
#define MPI_C_BOOL 24
#define MPI_CXX_BOOL 25
#define MPI_SHORT 26
#define MPI_UNSIGNED_SHORT 27
#define MPI_INT 28
#define MPI_UNSIGNED 29
#define MPI_WCHAR 30
#define MPI_LONG 31
#define MPI_UNSIGNED_LONG 32
#define MPI_LONG_LONG 33
#define MPI_UNSIGNED_LONG_LONG 34
#define MPI_AINT 35
#define MPI_OFFSET 36
#define MPI_COUNT 37
#define MPI_LONG_LONG_INT MPI_LONG_LONG
#define MPI_C_COMPLEX MPI_C_FLOAT_COMPLEX
#define MPI_CXX_FLOAT_COMPLEX MPI_C_FLOAT_COMPLEX
#define MPI_CXX_DOUBLE_COMPLEX MPI_C_DOUBLE_COMPLEX
#define MPI_COMPLEX MPI_C_FLOAT_COMPLEX
#define MPI_DOUBLE_COMPLEX MPI_C_DOUBLE_COMPLEX
#define MPI_INTEGER MPI_INT
#define MPI_REAL MPI_FLOAT
#define MPI_DOUBLE_PRECISION MPI_DOUBLE

#define MPI_OP_NULL 0
#define MPI_SUM 1
#define MPI_PROD 2
#define MPI_MIN 3
#define MPI_MAX 4
#define MPI_LAND 5
#define MPI_LOR 6
#define MPI_LXOR 7
#define MPI_BAND 8
#define MPI_BOR 9
#define MPI_BXOR 10
#define MPI_MINLOC 11
#define MPI_MAXLOC 12

/* The environment. */
int MPI_Init(int* argc, char*** argv);
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided);
int MPI_Initialized(int* flag);
int MPI_Finalize(void);
int MPI_Finalized(int* flag);
int MPI_Abort(MPI_Comm comm, int code);
int MPI_Query_thread(int* provided);
int MPI_Is_thread_main(int* flag);
int MPI_Get_processor_name(char* name, int* length);
int MPI_Get_version(int* version, int* subversion);
int MPI_Get_library_version(char* text, int* length);
int MPI_Error_class(int code, int* error_class);
int MPI_Error_string(int code, char* text, int* length);
int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void* address);
int MPI_Free_mem(void* address);
int MPI_Info_create(MPI_Info* info);
int MPI_Info_set(MPI_Info info, const char* key, const char* value);
int MPI_Info_free(MPI_Info* info);
int MPI_Pcontrol(int level, ...);
double MPI_Wtime(void);
double MPI_Wtick(void);
int MPIX_Query_cuda_support(void);

/* Point to point. */
int MPI_Send(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm);
int MPI_Ssend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm);
int MPI_Rsend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm);
int MPI_Bsend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm);
int MPI_Recv(void* into, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status);
int MPI_Sendrecv(const void* from, int send_count, MPI_Datatype send_type, int to, int send_tag, void* into, int count,
                 MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status* status);
int MPI_Sendrecv_replace(void* buffer, int count, MPI_Datatype type, int to, int send_tag, int source, int tag,
                         MPI_Comm comm, MPI_Status* status);
int MPI_Isend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request);
int MPI_Issend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request);
int MPI_Irsend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request);
int MPI_Irecv(void* into, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request);
int MPI_Send_init(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request);
int MPI_Ibsend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request);
int MPI_Bsend_init(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                   MPI_Request* request);
int MPI_Rsend_init(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                   MPI_Request* request);
int MPI_Ssend_init(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                   MPI_Request* request);
int MPI_Recv_init(void* into, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request);
int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status* status);
int MPI_Iprobe(int from, int tag, MPI_Comm comm, int* flag, MPI_Status* status);
int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count);
int MPI_Buffer_attach(void* buffer, int size);
int MPI_Buffer_detach(void* address, int* size);

/* Requests. */
int MPI_Start(MPI_Request* request);
int MPI_Startall(int count, MPI_Request requests[]);
int MPI_Wait(MPI_Request* request, MPI_Status* status);
int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[]);
int MPI_Waitany(int count, MPI_Request requests[], int* index, MPI_Status* status);
int MPI_Waitsome(int count, MPI_Request requests[], int* done, int indices[], MPI_Status statuses[]);
int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status);
int MPI_Testall(int count, MPI_Request requests[], int* flag, MPI_Status statuses[]);
int MPI_Testany(int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status);
int MPI_Testsome(int count, MPI_Request requests[], int* done, int indices[], MPI_Status statuses[]);
int MPI_Cancel(MPI_Request* request);
int MPI_Test_cancelled(const MPI_Status* status, int* flag);
int MPI_Request_free(MPI_Request* request);

/* Collectives. */
int MPI_Barrier(MPI_Comm comm);
int MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm);
int MPI_Gather(const void* from, int send_count, MPI_Datatype send_type, void* into, int count, MPI_Datatype type,
               int root, MPI_Comm comm);
int MPI_Gatherv(const void* from, int send_count, MPI_Datatype send_type, void* into, const int counts[],
                const int offsets[], MPI_Datatype type, int root, MPI_Comm comm);
int MPI_Scatter(const void* from, int send_count, MPI_Datatype send_type, void* into, int count, MPI_Datatype type,
                int root, MPI_Comm comm);
int MPI_Scatterv(const void* from, const int send_counts[], const int offsets[], MPI_Datatype send_type, void* into,
                 int count, MPI_Datatype type, int root, MPI_Comm comm);
int MPI_Allgather(const void* from, int send_count, MPI_Datatype send_type, void* into, int count, MPI_Datatype type,
                  MPI_Comm comm);
int MPI_Allgatherv(const void* from, int send_count, MPI_Datatype send_type, void* into, const int counts[],
                   const int offsets[], MPI_Datatype type, MPI_Comm comm);
int MPI_Alltoall(const void* from, int send_count, MPI_Datatype send_type, void* into, int count, MPI_Datatype type,
                 MPI_Comm comm);
int MPI_Alltoallv(const void* from, const int send_counts[], const int send_offsets[], MPI_Datatype send_type,
                  void* into, const int counts[], const int offsets[], MPI_Datatype type, MPI_Comm comm);
int MPI_Reduce(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm);
int MPI_Allreduce(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);
int MPI_Reduce_scatter(const void* from, void* into, const int counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm);
int MPI_Reduce_scatter_block(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);
int MPI_Scan(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);
int MPI_Exscan(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);
int MPI_Reduce_local(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op);
int MPI_Op_create(MPI_User_function* function, int commutes, MPI_Op* op);
int MPI_Op_free(MPI_Op* op);

/* Communicators and groups. */
int MPI_Comm_rank(MPI_Comm comm, int* rank);
int MPI_Comm_size(MPI_Comm comm, int* size);
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made);
int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* made);
int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made);
int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* made);
int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made);
int MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int* likeness);
int MPI_Comm_free(MPI_Comm* comm);
int MPI_Comm_get_attr(MPI_Comm comm, int key, void* value, int* flag);
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler);
int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* handler);
int MPI_Comm_group(MPI_Comm comm, MPI_Group* group);
int MPI_Group_size(MPI_Group group, int* size);
int MPI_Group_rank(MPI_Group group, int* rank);
int MPI_Group_incl(MPI_Group group, int count, const int ranks[], MPI_Group* made);
int MPI_Group_excl(MPI_Group group, int count, const int ranks[], MPI_Group* made);
int MPI_Group_translate_ranks(MPI_Group group, int count, const int ranks[], MPI_Group other, int translated[]);
int MPI_Group_free(MPI_Group* group);

/* Cartesian grids. */
int MPI_Dims_create(int ranks, int dimensions, int sizes[]);
int MPI_Cart_create(MPI_Comm comm, int dimensions, const int sizes[], const int periodic[], int reorder,
                    MPI_Comm* made);
int MPI_Cart_sub(MPI_Comm comm, const int kept[], MPI_Comm* made);
int MPI_Cartdim_get(MPI_Comm comm, int* dimensions);
int MPI_Cart_get(MPI_Comm comm, int dimensions, int sizes[], int periodic[], int coordinates[]);
int MPI_Cart_coords(MPI_Comm comm, int rank, int dimensions, int coordinates[]);
int MPI_Cart_rank(MPI_Comm comm, const int coordinates[], int* rank);
int MPI_Cart_shift(MPI_Comm comm, int dimension, int distance, int* source, int* destination);

/* Datatypes. */
int MPI_Type_contiguous(int count, MPI_Datatype type, MPI_Datatype* made);
int MPI_Type_vector(int count, int length, int stride, MPI_Datatype type, MPI_Datatype* made);
int MPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype type, MPI_Datatype* made);
int MPI_Type_indexed(int count, const int lengths[], const int offsets[], MPI_Datatype type, MPI_Datatype* made);
int MPI_Type_create_hindexed(int count, const int lengths[], const MPI_Aint offsets[], MPI_Datatype type,
                             MPI_Datatype* made);
int MPI_Type_create_indexed_block(int count, int length, const int offsets[], MPI_Datatype type, MPI_Datatype* made);
int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint offsets[], const MPI_Datatype types[],
                           MPI_Datatype* made);
int MPI_Type_create_subarray(int dimensions, const int sizes[], const int part_sizes[], const int starts[], int order,
                             MPI_Datatype type, MPI_Datatype* made);
int MPI_Type_create_resized(MPI_Datatype type, MPI_Aint lower_bound, MPI_Aint extent, MPI_Datatype* made);
int MPI_Type_dup(MPI_Datatype type, MPI_Datatype* made);
int MPI_Type_commit(MPI_Datatype* type);
int MPI_Type_free(MPI_Datatype* type);
int MPI_Type_size(MPI_Datatype type, int* size);
int MPI_Type_get_extent(MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent);
int MPI_Type_get_name(MPI_Datatype type, char* name, int* length);
int MPI_Get_address(const void* place, MPI_Aint* address);
int MPI_Pack(const void* from, int count, MPI_Datatype type, void* into, int room, int* position, MPI_Comm comm);
int MPI_Unpack(const void* from, int size, int* position, void* into, int count, MPI_Datatype type, MPI_Comm comm);
int MPI_Pack_size(int count, MPI_Datatype type, MPI_Comm comm, int* size);
#define MPI_Aint_add(base, offset) ((MPI_Aint)(base) + (MPI_Aint)(offset))
#define MPI_Aint_diff(first, second) ((MPI_Aint)(first) - (MPI_Aint)(second))

/* MPI 3 removed these names, and older courses still have them. */
#define MPI_Address MPI_Get_address
#define MPI_Attr_get MPI_Comm_get_attr
#define MPI_Errhandler_get MPI_Comm_get_errhandler
#define MPI_Errhandler_set MPI_Comm_set_errhandler
#define MPI_Type_hindexed MPI_Type_create_hindexed
#define MPI_Type_hvector MPI_Type_create_hvector
#define MPI_Type_struct MPI_Type_create_struct
int MPI_Type_extent(MPI_Datatype type, MPI_Aint* extent);

#include "mpi-unsupported.h"

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
