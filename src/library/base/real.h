/* The type of training's arithmetic. A source that is written in bf_real can be compiled a second
 * time, with BF_SINGLE defined; src/library/meson.build lists those that are. Everywhere else
 * bf_real is a double. engine/single.h is the one way from the first kind of code to the second. */
#pragma once

#ifndef BF_SINGLE

typedef double bf_real;
#define BF_BY_PRECISION(in_double, in_single) in_double

#else

typedef float bf_real;
#define BF_BY_PRECISION(in_double, in_single) in_single

/* The second copies' names. The linker reports any that is missing here as defined twice. */
#define bf_activation_name bf_activation_name_single
#define bf_adam bf_adam_single
#define bf_add_row_product bf_add_row_product_single
#define bf_backward bf_backward_single
#define bf_backward_to_first bf_backward_to_first_single
#define bf_best_kernels bf_best_kernels_single
#define bf_block_updates bf_block_updates_single
#define bf_blocked_new bf_blocked_new_single
#define bf_blocked_step bf_blocked_step_single
#define bf_cross_entropy_loss bf_cross_entropy_loss_single
#define bf_cross_product bf_cross_product_single
#define bf_differentiate bf_differentiate_single
#define bf_dot bf_dot_single
#define bf_feed_ahead bf_feed_ahead_single
#define bf_feed_new bf_feed_new_single
#define bf_feed_rows bf_feed_rows_single
#define bf_find_activation bf_find_activation_single
#define bf_find_loss bf_find_loss_single
#define bf_find_solver bf_find_solver_single
#define bf_forward bf_forward_single
#define bf_forward_after_first bf_forward_after_first_single
#define bf_huber_loss bf_huber_loss_single
#define bf_instructions_name bf_instructions_name_single
#define bf_kernels_avx2 bf_kernels_avx2_single
#define bf_kernels_avx512 bf_kernels_avx512_single
#define bf_kernels_baseline bf_kernels_baseline_single
#define bf_kernels_for bf_kernels_for_single
#define bf_lay_out_bends bf_lay_out_bends_single
#define bf_lbfgs bf_lbfgs_single
#define bf_matrix_vector bf_matrix_vector_single
#define bf_named_loss bf_named_loss_single
#define bf_network_cost bf_network_cost_single
#define bf_network_problem bf_network_problem_single
#define bf_network_shape bf_network_shape_single
#define bf_network_transpose bf_network_transpose_single
#define bf_network_widths bf_network_widths_single
#define bf_penalise bf_penalise_single
#define bf_penalty_mask bf_penalty_mask_single
#define bf_product bf_product_single
#define bf_pull_back_to_curves bf_pull_back_to_curves_single
#define bf_pull_back bf_pull_back_single
#define bf_ridge bf_ridge_single
#define bf_sgd bf_sgd_single
#define bf_slice_count bf_slice_count_single
#define bf_slices_join bf_slices_join_single
#define bf_slices_new bf_slices_new_single
#define bf_slices_run bf_slices_run_single
#define bf_slices_stalled bf_slices_stalled_single
#define bf_slices_step bf_slices_step_single
#define bf_softmax bf_softmax_single
#define bf_solvers bf_solvers_single
#define bf_spread_loss bf_spread_loss_single
#define bf_squared_loss bf_squared_loss_single
#define bf_stepper_new bf_stepper_new_single
#define bf_tile_reals bf_tile_reals_single
#define bf_tile_place bf_tile_place_single
#define bf_tile_rows bf_tile_rows_single
#define bf_transpose_with bf_transpose_with_single
#define bf_with_penalty bf_with_penalty_single
#define bf_workspaces_new bf_workspaces_new_single

#endif
