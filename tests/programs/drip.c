/* Touches 1,000 new pages in touch_page(), one each millisecond or so. */
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#define PAGES 1000

SEPARATE static void touch_page(volatile char *page)
{
	*page = 1;
}

int main(void)
{
	size_t size = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, PAGES * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	if (pages == MAP_FAILED)
		return 1;
	madvise(pages, PAGES * size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++) {
		touch_page(pages + i * size);
		usleep(1000);
	}
	return 0;
}
