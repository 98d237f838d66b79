! @notes
! Activations and bases in Fortran, as in formulas.c.

! @clamp
! To the range from -limit to limit, keeping a NaN. It is a loop apart, since the processor
! overlaps short loops better than one long one.
pure recursive subroutine clamp(n, z, limit)
  integer, value :: n
  real(dp), intent(inout) :: z(n)
  real(dp), value :: limit
  z = merge(sign(limit, z), z, abs(z) > limit)
end subroutine

! @split-exp: clamp
! With x = k ln 2 + r, exp(x) = 2^k (E + O) / (E - O), where E is even in r and O is odd.
! x may be from -709, where 2^k comes out as 0, to 709.
pure recursive subroutine split_exp(x, power, even_rest, odd)
  real(dp), value :: x
  real(dp), intent(out) :: power, even_rest, odd ! 2^k, E - 1 and O
  real(dp) :: k, r, s
  integer(int64) :: bits
  ! Adding 1.5 * 2^52 rounds to an integer, and leaves k + 1023 in the lowest 11 bits. Taking that
  ! constant off again goes through the bits, so that -ffast-math cannot cancel the two.
  bits = transfer(x * 1.4426950408889634_dp + (6755399441055744.0_dp + 1023), bits)
  k = transfer(ibclr(bits, 11), k) - transfer(ior(iand(bits, not(4095_int64)), 1023_int64), k)
  r = (x - LN2_HIGH * k) - LN2_LOW * k
  s = r * r
  power = transfer(shiftl(bits, 52), power)
  even_rest = (EXP_EVEN_1 + EXP_EVEN_2 * s) * s
  odd = r * ((EXP_ODD_1 + EXP_ODD_2 * s) * s + 0.5_dp)
end subroutine

! @exponential: split-exp
! For z <= 0.
pure recursive subroutine exponentials(n, z)
  integer, value :: n
  real(dp), intent(inout) :: z(n)
  real(dp) :: power, even_rest, odd
  integer :: i
  call clamp(n, z, 709.0_dp)
  do i = 1, n
    call split_exp(z(i), power, even_rest, odd)
    z(i) = power * ((1 + (even_rest + odd)) / (1 + (even_rest - odd)))
  end do
end subroutine

! @sigmoid: split-exp
pure recursive subroutine sigmoid_values(n, z)
  integer, value :: n
  real(dp), intent(inout) :: z(n)
  real(dp) :: power, even_rest, odd, difference
  integer :: i
  call clamp(n, z, 300.0_dp) ! then no square is subnormal
  do i = 1, n
    call split_exp(-z(i), power, even_rest, odd)
    difference = (1 + even_rest) - odd
    z(i) = difference / (power * ((1 + even_rest) + odd) + difference)
  end do
end subroutine

pure recursive subroutine sigmoid_slopes(n, a)
  integer, value :: n
  real(dp), intent(inout) :: a(n)
  a = a - a * a
end subroutine

! @hard-sigmoid: clamp
pure recursive subroutine hard_sigmoid_values(n, z)
  integer, value :: n
  real(dp), intent(inout) :: z(n)
  call clamp(n, z, 2.0_dp)
  z = z * 0.25_dp + 0.5_dp
end subroutine

pure recursive subroutine hard_sigmoid_slopes(n, a)
  integer, value :: n
  real(dp), intent(inout) :: a(n)
  a = merge(0.25_dp, 0.0_dp, a - a * a > 0)
end subroutine

! @tanh: split-exp
! tanh |z| = m / (m + 2) with m = exp(2 |z|) - 1, which keeps its accuracy near 0.
pure recursive subroutine tanh_values(n, z)
  integer, value :: n
  real(dp), intent(inout) :: z(n)
  real(dp) :: power, even_rest, odd, less_one
  integer :: i
  call clamp(n, z, 20.0_dp)
  do i = 1, n
    call split_exp(2 * abs(z(i)), power, even_rest, odd)
    less_one = (power - 1) * even_rest + ((power + 1) * odd + (power - 1))
    z(i) = sign(less_one / (2 * ((1 + even_rest) - odd) + less_one), z(i))
  end do
end subroutine

pure recursive subroutine tanh_slopes(n, a)
  integer, value :: n
  real(dp), intent(inout) :: a(n)
  a = 1 - a * a
end subroutine

! @relu
pure recursive subroutine relu_values(n, z)
  integer, value :: n
  real(dp), intent(inout) :: z(n)
  z = merge(0.0_dp, z, z < 0)
end subroutine

pure recursive subroutine relu_slopes(n, a)
  integer, value :: n
  real(dp), intent(inout) :: a(n)
  a = merge(1.0_dp, 0.0_dp, a > 0)
end subroutine

! @softplus: split-exp
! max(z, 0) + log(1 + u) with u = exp(-|z|), and log(1 + u) = 2 atanh(w / 2), w = 2u / (2 + u).
pure recursive subroutine softplus_values(n, z)
  integer, value :: n
  real(dp), intent(inout) :: z(n)
  integer, parameter :: most = 256
  real(dp) :: x(most), power, even_rest, odd, top, s, s2, s4, first, middle, last
  integer :: done, m, i
  do done = 0, n - 1, most
    m = min(most, n - done)
    x(:m) = abs(z(done + 1:done + m))
    call clamp(m, x, 709.0_dp)
    do i = 1, m
      call split_exp(-x(i), power, even_rest, odd)
      top = (1 + even_rest) + odd
      x(i) = power * (top / (0.5_dp * power * top + ((1 + even_rest) - odd)))
    end do
    do i = 1, m
      s = 0.25_dp * x(i) * x(i)
      s2 = s * s
      s4 = s2 * s2
      first = (ATANH_1 + ATANH_2 * s) + (ATANH_3 + ATANH_4 * s) * s2
      middle = (ATANH_5 + ATANH_6 * s) + (ATANH_7 + ATANH_8 * s) * s2
      last = (ATANH_9 + ATANH_10 * s) + ATANH_11 * s2
      z(done + i) = 0.5_dp * (z(done + i) + abs(z(done + i))) &
                    + (x(i) * s * ((last * s4 + middle) * s4 + first) + x(i))
    end do
  end do
end subroutine

! 1 - exp(-a)
pure recursive subroutine softplus_slopes(n, a)
  integer, value :: n
  real(dp), intent(inout) :: a(n)
  real(dp) :: power, even_rest, odd
  integer :: i
  call clamp(n, a, 40.0_dp)
  do i = 1, n
    call split_exp(-a(i), power, even_rest, odd)
    a(i) = ((power - 1) * even_rest + ((power + 1) * odd + (power - 1))) / (odd - (1 + even_rest))
  end do
end subroutine

! @identity
pure recursive subroutine identity_values(n, z)
  integer, value :: n
  real(dp), intent(inout) :: z(n)
  z = z
end subroutine

pure recursive subroutine identity_slopes(n, a)
  integer, value :: n
  real(dp), intent(inout) :: a(n)
  a = 1
end subroutine

! @poly
pure recursive subroutine poly_fill(u, f, d)
  real(dp), intent(in) :: u
  real(dp), intent(inout) :: f(0:), d(0:)
  integer :: n
  do n = 1, size(f) - 1
    f(n) = merge(2 * u * f(n - 1) - f(max(n - 2, 0)), u, n > 1)
    d(n) = merge(2 * (f(n - 1) + u * d(n - 1)) - d(max(n - 2, 0)), 1.0_dp, n > 1)
  end do
end subroutine

! @powers
pure recursive subroutine powers_fill(u, f, d)
  real(dp), intent(in) :: u
  real(dp), intent(inout) :: f(0:), d(0:)
  integer :: n
  do n = 1, size(f) - 1
    f(n) = u * f(n - 1)
    d(n) = n * f(n - 1)
  end do
end subroutine

! @fourier
pure recursive subroutine fourier_fill(u, f, d)
  real(dp), intent(in) :: u
  real(dp), intent(inout) :: f(0:), d(0:)
  real(dp) :: w
  integer :: n
  do n = 1, size(f) - 1
    w = 3.141592653589793_dp * ((n + 1) / 2)
    f(n) = merge(sin(w * u), cos(w * u), mod(n, 2) == 1)
    d(n) = w * merge(cos(w * u), -sin(w * u), mod(n, 2) == 1)
  end do
end subroutine

! @gauss
pure recursive subroutine gauss_fill(u, f, d)
  real(dp), intent(in) :: u
  real(dp), intent(inout) :: f(0:), d(0:)
  real(dp) :: w
  integer :: n
  do n = 1, size(f) - 1
    w = merge((size(f) - 2) / 2.0_dp, 1.0_dp, size(f) > 2)
    f(n) = exp(-(w * u + size(f) / 2.0_dp - n)**2 / 2)
    d(n) = -(w * u + size(f) / 2.0_dp - n) * w * f(n)
  end do
end subroutine
