// What the program can measure. A group of cases is one file in cases/, a line here and a line in main.cpp.
#pragma once

#include "tables.hpp"

namespace sheaf::bench {

Group small_item_cases();
Group block_sparse_cases();
Group sparse_product_cases();
Group sparse_memory_cases();
Group sparse_growth_cases();
Group chain_cases();
Group one_shot_cases();
Group solver_once_cases();
Group set_planning_cases();
Group scaling_cases();
Group layout_cases();
Group large_item_cases();
Group solver_cases();
Group decomposition_cases();
Group complex_gemm_cases();
Group bf16_gemm_cases();
Group als_cases();
Group planning_cases();
Group schedule_cases();
Group allocation_cases();
Group cast_cases();
Group cache_hit_cases();
Group cache_churn_cases();
Group npy_load_cases();

}  // namespace sheaf::bench
