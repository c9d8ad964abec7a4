/* Preloaded into the app and its servers: adds the clock's offset to the date, and leaves other clocks alone.
 *
 * The offset is read from shared memory with no lock and no allocation, so threads, forks, signal handlers and
 * allocators that read the clock as they start are all safe. libfaketime, which parses a file, is not.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* No machine has been up for this many seconds, so a later deadline is a date. */
#define EARLIEST_DATE 1000000000

static const long long none;
static const volatile long long *ahead = &none;
static int (*next_clock_gettime)(clockid_t, struct timespec *);

__attribute__((constructor)) static void start(void) {
    const char *path = getenv("FAULTLAB_SHIM_DATE");
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    next_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    if (file >= 0) {
        void *shared = mmap(NULL, sizeof none, PROT_READ, MAP_SHARED, file, 0);
        if (shared != MAP_FAILED) ahead = shared;
        close(file);
    }
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    /* An allocator may ask before `start` has run. */
    int failed = next_clock_gettime ? next_clock_gettime(clock, now) : syscall(SYS_clock_gettime, clock, now);
    if (!failed && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)) now->tv_sec += *ahead;
    return failed;
}

int gettimeofday(struct timeval *now, int zone[2]) {
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    if (now) *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    if (zone) zone[0] = zone[1] = 0;
    return 0;
}

time_t time(time_t *now) {
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    return now ? *now = exact.tv_sec : exact.tv_sec;
}

int timespec_get(struct timespec *now, int base) {
    return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, now) ? base : 0;
}

/* The kernel keeps the real time, so a wait until a date must be put back by as much. */
static const struct timespec *put_back(const struct timespec *until, struct timespec *real) {
    if (!until || until->tv_sec < EARLIEST_DATE) return until;
    *real = (struct timespec){until->tv_sec - *ahead, until->tv_nsec};
    return real;
}

static void *find_next(const char *name) {
#ifdef __GLIBC__
    /* An older glibc's dlsym gives the condition variables of 2002. */
    void *found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    if (found) return found;
#endif
    return dlsym(RTLD_NEXT, name);
}

#define UNTIL const struct timespec *until
#define REAL put_back(until, &real)
#define WAITS(name, parameters, arguments)                                                                            \
    int name parameters {                                                                                             \
        static int(*next) parameters;                                                                                 \
        struct timespec real;                                                                                         \
        if (!next) next = find_next(#name);                                                                           \
        return next arguments;                                                                                        \
    }

WAITS(pthread_cond_timedwait, (void *condition, void *mutex, UNTIL), (condition, mutex, REAL))
WAITS(pthread_cond_clockwait, (void *condition, void *mutex, clockid_t clock, UNTIL), (condition, mutex, clock, REAL))
WAITS(pthread_mutex_timedlock, (void *mutex, UNTIL), (mutex, REAL))
WAITS(pthread_rwlock_timedrdlock, (void *lock, UNTIL), (lock, REAL))
WAITS(pthread_rwlock_timedwrlock, (void *lock, UNTIL), (lock, REAL))
WAITS(pthread_timedjoin_np, (pthread_t thread, void **result, UNTIL), (thread, result, REAL))
WAITS(sem_timedwait, (void *semaphore, UNTIL), (semaphore, REAL))
WAITS(sem_clockwait, (void *semaphore, clockid_t clock, UNTIL), (semaphore, clock, REAL))
WAITS(clock_nanosleep, (clockid_t clock, int flags, UNTIL, struct timespec *left), (clock, flags, REAL, left))
