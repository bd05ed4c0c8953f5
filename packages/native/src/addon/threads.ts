/**
 * C for the threads that help with a call. As in WebAssembly, each starts on its own part of the tasks, which keeps a
 * tensor's rows in one core's cache from layer to layer, and then takes chunks from the others.
 */
export const THREADS_C = `
#if defined(__x86_64__)
#define RELAX() __builtin_ia32_pause()
#else
#define RELAX() __asm__ volatile("yield")
#endif

typedef void (*Kernel)(char *memory, const uint32_t *table, char *scratch, int32_t begin, int32_t end);
typedef struct { uint32_t kernel, table, tasks, chunks, scratch, scratch_bytes; } Call;
typedef struct Pool Pool;
typedef struct { _Alignas(128) atomic_int tickets; Pool *pool; int self; pthread_t thread; } Member;

/* Whoever has taken a ticket may read the call, which stays until that chunk is done. */
struct Pool {
  Kernel kernel;
  char *memory;
  Call call;
  int threads;
  atomic_int stops;
  _Alignas(128) atomic_int pending;
  _Alignas(128) atomic_int sleepers;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  Member members[];
};

static void take_chunks(Pool *pool, int self) {
  for (int turn = 0; turn < pool->threads; turn++) {
    int owner = (self + turn) % pool->threads, ticket;
    atomic_int *tickets = &pool->members[owner].tickets;
    while (atomic_load(tickets) > 0 && (ticket = atomic_fetch_sub(tickets, 1)) > 0) {
      Call call = pool->call;
      int64_t chunk = (int64_t)(owner + 1) * call.chunks - ticket, all = (int64_t)pool->threads * call.chunks;
      char *memory = pool->memory, *scratch = memory + call.scratch + (size_t)self * call.scratch_bytes;
      int32_t begin = chunk * call.tasks / all, end = (chunk + 1) * call.tasks / all;
      pool->kernel(memory, (const uint32_t *)(memory + call.table), scratch, begin, end);
      atomic_fetch_sub(&pool->pending, 1);
    }
  }
}

static int64_t microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Waking up takes longer than most kernels, so a thread spins for a millisecond before it sleeps. */
static void *help(void *given) {
  Member *member = given;
  Pool *pool = member->pool;
  int64_t deadline = 0;
  for (unsigned spins = 1; !atomic_load(&pool->stops); spins++) {
    if (atomic_load(&member->tickets) > 0) {
      take_chunks(pool, member->self);
      deadline = 0;
    } else if (spins % 256 != 0) RELAX();
    else if (!deadline) deadline = microseconds() + 1000;
    else if (microseconds() > deadline) {
      pthread_mutex_lock(&pool->lock);
      atomic_fetch_add(&pool->sleepers, 1);
      if (!atomic_load(&pool->stops) && atomic_load(&member->tickets) <= 0) pthread_cond_wait(&pool->wake, &pool->lock);
      atomic_fetch_sub(&pool->sleepers, 1);
      pthread_mutex_unlock(&pool->lock);
      deadline = 0;
    }
  }
  return NULL;
}

static void wake_all(Pool *pool) {
  pthread_mutex_lock(&pool->lock);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->lock);
}

static void share(Pool *pool, Kernel kernel, char *memory, Call call) {
  pool->kernel = kernel;
  pool->memory = memory;
  pool->call = call;
  atomic_store_explicit(&pool->pending, pool->threads * call.chunks, memory_order_relaxed);
  for (int i = pool->threads - 1; i >= 0; i--) atomic_store(&pool->members[i].tickets, call.chunks);
  if (atomic_load(&pool->sleepers) > 0) wake_all(pool);
  take_chunks(pool, 0);
  /* The wait is for one chunk, unless its thread has lost its core. */
  for (unsigned spins = 1; atomic_load(&pool->pending) > 0; spins++) {
    if (spins % 4096 != 0) RELAX();
    else sched_yield();
  }
}

/* It has fewer threads if the system refuses some. */
static Pool *start_pool(int threads) {
  size_t size = sizeof(Pool) + threads * sizeof(Member);
  Pool *pool = aligned_alloc(_Alignof(Pool), size);
  if (!pool) return NULL;
  memset(pool, 0, size);
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->wake, NULL);
  int count = 1;
  for (; count < threads; count++) {
    Member *member = &pool->members[count];
    member->pool = pool;
    member->self = count;
    if (pthread_create(&member->thread, NULL, help, member) != 0) break;
  }
  pool->threads = count;
  return pool;
}

static void stop_pool(void *given) {
  Pool *pool = given;
  atomic_store(&pool->stops, 1);
  wake_all(pool);
  for (int i = 1; i < pool->threads; i++) pthread_join(pool->members[i].thread, NULL);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->lock);
  free(pool);
}
`;
