! @notes
! The families in Fortran, as in families.c.

! @network: combine dots
! Goes back from each sum to the features, which the first layer reads: the inputs, unless there
! are bends. The piece's weights end before `next`.
pure recursive subroutine MEMBER_differentiate(piece, next, values, jacobian)
  integer, value :: piece, next
  real(dp), intent(inout) :: values(0:MEMBER_values - 1)
  real(dp), intent(inout) :: jacobian(0:MEMBER_sums - 1, MEMBER_features)
  real(dp) :: pull(-MEMBER_stride:MEMBER_values - 1)
  integer :: k, layer, lines, width, w, at, below
  call FORMULA_slopes(MEMBER_values, values)
  pull(0:MEMBER_values - MEMBER_span - 1) = 0
  do k = 0, MEMBER_sums - 1
    w = next
    at = MEMBER_values - MEMBER_span
    call MEMBER_weights_in(piece, k, pull(at))
    do layer = MEMBER_layers - 1, 0, -1
      lines = MEMBER_widths(layer)
      width = MEMBER_spans(layer)
      pull(at:at + width - 1) = pull(at:at + width - 1) * values(at:at + width - 1)
      w = w - (lines + 1) * width
      below = at - (lines + modulo(-lines, lanes))
      call dots(lines, width, pull(at), MEMBER_hidden(w + width), pull(below))
      at = below
    end do
    jacobian(k, :) = jacobian(k, :) + pull(-MEMBER_stride:MEMBER_features - 1 - MEMBER_stride)
  end do
end subroutine

pure recursive subroutine MEMBER_add(rows, u, sums, work, jacobian)
  integer, value :: rows
  real(dp), intent(in) :: u(MEMBER_stride, rows)
  real(dp), intent(inout) :: sums(MEMBER_pitch, rows)
  real(dp), intent(out) :: work(0:*)
  real(dp), intent(inout), optional :: jacobian(0:MEMBER_sums - 1, MEMBER_features)
  integer :: piece, layer, lines, width, w, in, out
  w = 0
  do piece = 0, MEMBER_pieces - 1
    in = 0
    out = 0
    do layer = 0, MEMBER_layers - 1
      lines = MEMBER_widths(layer)
      width = MEMBER_spans(layer)
      if (layer == 0) then
        call combine(rows, MEMBER_features, width, u, MEMBER_stride, &
                     MEMBER_hidden(w + width), MEMBER_hidden(w), work)
      else
        call combine(rows, lines, width, work(in), lines + modulo(-lines, lanes), &
                     MEMBER_hidden(w + width), MEMBER_hidden(w), work(out))
      end if
      call FORMULA_values(rows * width, work(out))
      w = w + (lines + 1) * width
      in = out
      out = out + rows * width
    end do
    call MEMBER_add_piece(rows, piece, work(in), sums, work(out))
    if (present(jacobian)) call MEMBER_differentiate(piece, w, work, jacobian)
  end do
end subroutine

! @plain
pure recursive subroutine MEMBER_add(rows, u, sums, work, jacobian)
  integer, value :: rows
  real(dp), intent(in) :: u(0:span - 1, 0:rows - 1)
  real(dp), intent(inout) :: sums(MEMBER_pitch, rows)
  real(dp), intent(out) :: work(0:*)
  real(dp), intent(inout), optional :: jacobian(0:MEMBER_sums - 1, 0:ni - 1)
  real(dp) :: weights(MEMBER_span)
  integer :: k
  call MEMBER_add_piece(rows, 0, u, sums, work)
  do k = 0, merge(MEMBER_sums - 1, -1, present(jacobian))
    call MEMBER_weights_in(0, k, weights)
    jacobian(k, :) = jacobian(k, :) + weights(:ni)
  end do
end subroutine

! @linear
! The table has each input's functions, and then products of earlier entries. Each term, and each
! such product, multiplies the two entries that MEMBER_pairs names.
pure recursive subroutine MEMBER_fill(u, table, slopes)
  real(dp), intent(in) :: u(0:ni - 1)
  real(dp), intent(out) :: table(0:MEMBER_entries - 1), slopes(0:MEMBER_singles - 1)
  integer :: i, j, last, at
  do j = 0, ni - 1
    i = j * MEMBER_functions
    last = i + MEMBER_functions - 1
    table(i) = 1
    slopes(i) = 0
    call FORMULA_fill(u(j), table(i:last), slopes(i:last))
  end do
  at = 2 * MEMBER_pieces * MEMBER_span
  i = MEMBER_singles
  do while (i < MEMBER_entries)
    table(i) = table(MEMBER_pairs(at)) * table(MEMBER_pairs(at + 1))
    at = at + 2
    i = i + 1
  end do
end subroutine

! `pull` is the derivative of a sum by each entry. Entry 0 is the constant 1, and needs none.
pure recursive subroutine MEMBER_pull_pair(pair, weight, table, pull)
  integer, value :: pair
  real(dp), value :: weight
  real(dp), intent(in) :: table(0:MEMBER_entries - 1)
  real(dp), intent(inout) :: pull(0:MEMBER_entries - 1)
  integer :: left, right
  left = MEMBER_pairs(2 * pair)
  right = MEMBER_pairs(2 * pair + 1)
  pull(left) = pull(left) + weight * table(right)
  if (right > 0) pull(right) = pull(right) + weight * table(left)
end subroutine

pure recursive subroutine MEMBER_differentiate(table, slopes, jacobian)
  real(dp), intent(in) :: table(0:MEMBER_entries - 1), slopes(0:MEMBER_singles - 1)
  real(dp), intent(inout) :: jacobian(0:MEMBER_sums - 1, 0:ni - 1)
  real(dp) :: pull(0:MEMBER_entries - 1), weights(0:MEMBER_span - 1)
  integer :: k, piece, t, i, j
  do k = 0, MEMBER_sums - 1
    pull = 0
    do piece = 0, MEMBER_pieces - 1
      call MEMBER_weights_in(piece, k, weights)
      do t = 0, MEMBER_span - 1
        call MEMBER_pull_pair(piece * MEMBER_span + t, weights(t), table, pull)
      end do
    end do
    i = MEMBER_entries
    do while (i > MEMBER_singles)
      i = i - 1
      call MEMBER_pull_pair(MEMBER_pieces * MEMBER_span + i - MEMBER_singles, pull(i), table, pull)
    end do
    do j = 0, ni - 1
      do i = j * MEMBER_functions + 1, (j + 1) * MEMBER_functions - 1
        jacobian(k, j) = jacobian(k, j) + pull(i) * slopes(i)
      end do
    end do
  end do
end subroutine

pure recursive subroutine MEMBER_add(rows, u, sums, work, jacobian)
  integer, value :: rows
  real(dp), intent(in) :: u(0:span - 1, 0:rows - 1)
  real(dp), intent(inout) :: sums(MEMBER_pitch, rows)
  real(dp), intent(out) :: work(0:*)
  real(dp), intent(inout), optional :: jacobian(0:MEMBER_sums - 1, 0:ni - 1)
  real(dp) :: slopes(MEMBER_singles)
  integer :: spare, tables, table, piece, r, t, at
  spare = rows * MEMBER_span
  tables = spare + rows * MEMBER_pitch
  do r = 0, rows - 1
    call MEMBER_fill(u(0, r), work(tables + r * MEMBER_entries), slopes)
  end do
  do piece = 0, MEMBER_pieces - 1
    do r = 0, rows - 1
      table = tables + r * MEMBER_entries
      do t = 0, MEMBER_span - 1
        at = 2 * (piece * MEMBER_span + t)
        work(r * MEMBER_span + t) = work(table + MEMBER_pairs(at)) &
                                    * work(table + MEMBER_pairs(at + 1))
      end do
    end do
    call MEMBER_add_piece(rows, piece, work, sums, work(spare))
  end do
  if (present(jacobian) .and. rows == 1) call MEMBER_differentiate(work(tables), slopes, jacobian)
end subroutine

! @kernel: exponential
! The inputs as the centres have them, and the slopes of that. A bend of 0 is no warp.
pure recursive subroutine MEMBER_warp(u, v, slopes)
  real(dp), intent(in) :: u(0:ni - 1)
  real(dp), intent(out) :: v(0:ni - 1), slopes(0:ni - 1)
  real(dp) :: w(0:3), s, z, steepest
  integer :: j
  v = u
  slopes = 1
  do j = 0, ni - 1
    w = MEMBER_warps(4 * j:4 * j + 3) ! low, factor, bend and gain
    if (.not. abs(w(2)) > 0) cycle
    s = 1 + w(2) * (u(j) - w(0)) * w(1)
    z = max(s, min(1.0_dp, 1 + w(2)) / 2)
    steepest = max(1.0_dp, 1 + w(2))
    v(j) = w(3) * (log(z) + merge(0.0_dp, (s - z) / steepest, s >= z))
    slopes(j) = w(3) * w(1) * w(2) / merge(steepest, z, s < z)
  end do
end subroutine

pure recursive subroutine MEMBER_exponents(centres, v, out)
  real(dp), intent(in) :: centres(0:lanes - 1, ni, *), v(ni)
  real(dp), intent(out) :: out(0:lanes - 1, *)
  real(dp) :: squares(0:lanes - 1)
  integer(int64) :: s, j, l
  do s = 1, MEMBER_span / lanes
    !GCC$ unroll 4
    do l = 0, lanes - 1
      squares(l) = 0
    end do
    do j = 1, ni
      !GCC$ unroll 4
      do l = 0, lanes - 1
        squares(l) = squares(l) + (centres(l, j, s) - v(j))**2
      end do
    end do
    !GCC$ unroll 4
    do l = 0, lanes - 1
      out(l, s) = -0.5_dp * MEMBER_precision(0) * squares(l)
    end do
  end do
end subroutine

! The bumps' derivatives by one input are terms too, and are weighed like the bumps.
pure recursive subroutine MEMBER_differentiate(piece, centres, v, slopes, bumps, jacobian)
  integer, value :: piece
  real(dp), intent(in) :: centres(0:lanes - 1, 0:ni - 1, *), bumps(0:lanes - 1, *)
  real(dp), intent(in) :: v(0:ni - 1), slopes(0:ni - 1)
  real(dp), intent(inout) :: jacobian(0:MEMBER_sums - 1, 0:ni - 1)
  real(dp) :: terms(0:lanes - 1, MEMBER_span / lanes), sums(MEMBER_pitch)
  integer(int64) :: s, j, l
  do j = 0, ni - 1
    do s = 1, MEMBER_span / lanes
      !GCC$ unroll 4
      do l = 0, lanes - 1
        terms(l, s) = bumps(l, s) * (centres(l, j, s) - v(j))
      end do
    end do
    call MEMBER_weigh(1, piece, terms, sums)
    jacobian(:, j) = jacobian(:, j) + MEMBER_precision(0) * slopes(j) * sums(:MEMBER_sums)
  end do
end subroutine

pure recursive subroutine MEMBER_add(rows, u, sums, work, jacobian)
  integer, value :: rows
  real(dp), intent(in) :: u(0:span - 1, 0:rows - 1)
  real(dp), intent(inout) :: sums(MEMBER_pitch, rows)
  real(dp), intent(out) :: work(0:*)
  real(dp), intent(inout), optional :: jacobian(0:MEMBER_sums - 1, 0:ni - 1)
  real(dp) :: slopes(ni)
  integer :: spare, v, piece, first, r
  spare = rows * MEMBER_span
  v = spare + rows * MEMBER_pitch
  do r = 0, rows - 1
    call MEMBER_warp(u(0, r), work(v + r * ni), slopes)
  end do
  do piece = 0, MEMBER_pieces - 1
    first = piece * MEMBER_span * ni
    do r = 0, rows - 1
      call MEMBER_exponents(MEMBER_centres(first), work(v + r * ni), work(r * MEMBER_span))
    end do
    call exponentials(rows * MEMBER_span, work)
    call MEMBER_add_piece(rows, piece, work, sums, work(spare))
    if (.not. present(jacobian)) cycle
    call MEMBER_differentiate(piece, MEMBER_centres(first), work(v), slopes, work, jacobian)
  end do
end subroutine

! @mixing: combine
! The member's sums are components. MEMBER_mixing is a line of zeros, and then the matrix that
! turns them into outputs.
pure recursive subroutine MEMBER_mix(rows, components, mixed, out)
  integer, value :: rows
  real(dp), intent(in) :: components(*)
  real(dp), intent(out) :: mixed(MEMBER_mixed, rows)
  real(dp), intent(inout) :: out(pitch, rows)
  call combine(rows, MEMBER_sums, MEMBER_mixed, components, MEMBER_pitch, &
               MEMBER_mixing(MEMBER_mixed), MEMBER_mixing, mixed)
  out = out + mixed(:pitch, :)
end subroutine

pure recursive subroutine MEMBER_add_mixed(rows, u, sums, work, jacobian)
  integer, value :: rows
  real(dp), intent(in) :: u(span, rows)
  real(dp), intent(inout) :: sums(pitch, rows)
  real(dp), intent(out) :: work(0:*)
  real(dp), intent(inout), optional :: jacobian(no, ni)
  real(dp) :: slopes(MEMBER_sums, ni), column(pitch)
  integer :: components, rest, j
  components = rows * MEMBER_mixed
  rest = components + rows * MEMBER_pitch
  work(components:rest - 1) = 0
  if (present(jacobian)) then
    slopes = 0
    call MEMBER_add(rows, u, work(components), work(rest), slopes)
    do j = 1, ni
      column = 0
      call MEMBER_mix(1, slopes(1, j), work, column)
      jacobian(:, j) = jacobian(:, j) + column(:no)
    end do
  else
    call MEMBER_add(rows, u, work(components), work(rest))
  end if
  call MEMBER_mix(rows, work(components), work, sums)
end subroutine
