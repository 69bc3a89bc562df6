#include <proftop/base/median.h>

#include <proftop/base/memory.h>

#include <assert.h>

int64_t select_nth(int64_t *values, size_t count, size_t place)
{
    assert(place < count);
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        int64_t pivot = values[place];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                SWAP(values[left], values[right]);
                left++, right--;
            }
        }
        if (right < (ptrdiff_t)place)
            low = left;
        if ((ptrdiff_t)place < left)
            high = right;
    }
    return values[place];
}

int64_t median_of(int64_t *values, size_t count)
{
    int64_t lower = select_nth(values, count, (count - 1) / 2);
    return lower + (select_nth(values, count, count / 2) - lower) / 2;
}
