// What every reducer has in common. A reducer's state is a run of 64-bit words, all zero when empty.
//
//   add      a thread takes a term
//   adapt    after each tile, a warp may change how it holds its terms
//   direct   a warp may want its next tile added straight to the tables, by a second copy of the loop
//   spill    a thread moves what it holds back into its table, if there is one
//   drain    the block empties its table, if there is one, into its shared state
//   close    the block puts all that its threads hold into its shared state
//   publish  the block merges its shared state into the meeting place
//   gather   the last block takes the merged state back, and leaves the meeting place zero
#pragma once

#include "block.cuh"

// The emitter's description of one reducer. `place` is a float sum's first row in the tables, or an argmin's
// number among its kind. `square` says that a product's factors are the same value. Such an f32 square and
// the sum of its factor are partners: each has the other's place and word, and otherwise those are -1.
template <int kind_, class T, int type_, int word_, int words_, int place_, bool square_, int partner_,
          int partner_word_>
struct Spec {
    using Term = T;
    static constexpr int kind = kind_, type = type_, word = word_, words = words_, place = place_,
                         partner = partner_, partner_word = partner_word_;
    static constexpr bool square = square_;
};

// The emitter's description of one result, as a type, so that it can choose code.
template <int... fields>
struct Recipe {
    DEVICE static constexpr recipe value() { return {fields...}; }
};

struct Tableless {
    DEVICE void adapt() {}
    DEVICE bool wants_direct() const { return false; }
    DEVICE void set_direct(bool) {}
    DEVICE void spill() {}
    DEVICE void drain(int64_t *) {}
};

// States that merge by adding their words.
template <class Spec>
struct Additive : Tableless {
    DEVICE void publish(const int64_t *state, meeting place, Share share)
    {
        for (unsigned k = Spec::word + threadIdx.x; k < Spec::word + Spec::words; k += share.threads)
            add_word(place.words + 1 + k, state[k]);
    }

    DEVICE void gather(int64_t *state, meeting place, Share share)
    {
        for (unsigned k = Spec::word + threadIdx.x; k < Spec::word + Spec::words; k += share.threads)
            state[k] = static_cast<int64_t>(atomicExch(atomic_word(place.words + 1 + k), 0));
    }
};

// The words of a public accumulator, one an element.
template <class Plan, class Spec>
struct Words : Additive<Spec> {
    DEVICE void add(int64_t word, int64_t, int64_t index) { shared_state<Plan>()[Spec::word + index] = word; }
    DEVICE void close(int64_t *) {}
};
