// Work on the `count` links of one patch, whose records begin at `first`.

FL_KERNEL void aim_links(int first, int count, int records, scalar scale, scalar per_speed, scalar offset,
                         FL_GLOBAL const scalar* state, FL_GLOBAL scalar* values) {
  if (FL_GLOBAL_ID(0) >= count) return;
  const int64 record = first + FL_GLOBAL_ID(0), line = records;
  values[VALUE_START * line + record] = values[VALUE_END * line + record];
  values[VALUE_END * line + record] =
      scale * values[VALUE_SHAPE * line + record] + per_speed * state[STATE_SPEED * line + record] + offset;
}

/// Of the mean of two lines of the state, from `which` on. `weights` is [sum][link], and `parts` is
/// [sum][share].
FL_KERNEL void sum_links(int first, int count, int records, int which, int sums, int shares,
                         FL_GLOBAL const scalar* state, FL_GLOBAL const scalar* weights,
                         FL_GLOBAL scalar* parts) {
  const int64 item = FL_GLOBAL_ID(0), sum = item / shares, share = item % shares, line = records;
  if (sum >= sums) return;
  scalar total = 0;
  for (int64 link = count * share / shares; link < count * (share + 1) / shares; ++link)
    total += weights[sum * count + link] *
             (state[which * line + first + link] + state[(which + 1) * line + first + link]);
  parts[item] = total / 2;
}
