/* The numbers of the forms in activations.h. The build also copies them into the templates of
 * exported C and Fortran, so each is one decimal literal that both languages can read. */
#pragma once

/* ln 2 in two parts. The first ends in enough zero bits that its product with k is exact. */
#define LN2_HIGH 0.6931471805598903
#define LN2_LOW 5.497923018708371e-14

/* With s = r^2: E = 1 + EVEN_1 s + EVEN_2 s^2, and O = r (1/2 + ODD_1 s + ODD_2 s^2). */
#define EXP_EVEN_1 0.11110840176225281
#define EXP_EVEN_2 0.000991792586311205
#define EXP_ODD_1 0.013887534214460106
#define EXP_ODD_2 3.304621968800577e-05

/* atanh(t) / t = 1 + ATANH_1 t^2 + ATANH_2 t^4 + ..., for t from 0 to 1/3. */
#define ATANH_1 0.3333333333333333
#define ATANH_2 0.1999999999999996
#define ATANH_3 0.14285714285740883
#define ATANH_4 0.11111111105958205
#define ATANH_5 0.09090909547670026
#define ATANH_6 0.07692285500730395
#define ATANH_7 0.0666731219503017
#define ATANH_8 0.05870654482025902
#define ATANH_9 0.05395653842182605
#define ATANH_10 0.03860324706782373
#define ATANH_11 0.07609353355775217
