/* Exits with 0 if Scotch starts threads of its own accord. Only a build with SCOTCH_PTHREAD does, and only such a build is
   safe with the threads that it is given. Neither its header nor its interface says which kind it is. */
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <scotch.h>

static size_t thread_count(void)
{
  glob_t threads;
  if (glob("/proc/self/task/*", 0, NULL, &threads)) return 0;
  const size_t count = threads.gl_pathc;
  globfree(&threads);
  return count;
}

int main(void)
{
  const size_t before = thread_count();
  SCOTCH_Context context;
  SCOTCH_Graph graph, bound;

  if (setenv("SCOTCH_PTHREAD_NUMBER", "2", 1) || SCOTCH_contextInit(&context) || SCOTCH_graphInit(&graph) || SCOTCH_graphInit(&bound) ||
      SCOTCH_contextBindGraph(&context, &graph, &bound))
    return EXIT_FAILURE;
  const size_t after = thread_count();
  SCOTCH_contextExit(&context);
  return after > before ? EXIT_SUCCESS : EXIT_FAILURE;
}
