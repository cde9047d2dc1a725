__device__ int scale = 2;
__managed__ int result = 1;

__device__ int scaled(int value) { return scale * value; }
