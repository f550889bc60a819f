/* Starting threads, and the clock that they wait by. */
#ifndef CORE_SYSTEM_THREAD_H
#define CORE_SYSTEM_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* The new thread leaves Ctrl-C, resizes and the terminal's other signals to the main one. */
bool thread_try_start(pthread_t *thread, void *(*run)(void *), void *context);
/* The same, but failure is fatal. */
pthread_t thread_start(void *(*run)(void *), void *context);

/* Never goes back, and counts from no date. */
double seconds_now(void);
/* Waits on the condition. False once seconds_now has passed `deadline`. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);

#endif
