// All of the plugin's device code.
#pragma once

#include <vector>

#include "kernels/core/module.hpp"

namespace sheaf::cuda {

Module vectors_module();
Module gemms_module();
Module solvers_module();
Module embeddings_module();
Module training_module();
Module decompositions_module();
Module complex_decompositions_module();
Module complex_module();
Module products_module();
Module mixed_module();

/// What the modules have between them. Making it calls nothing of CUDA's.
struct Catalogue {
  Catalogue() {
    for (const Module& module : {vectors_module(), gemms_module(), solvers_module(), embeddings_module(),
                                 training_module(), decompositions_module(), complex_decompositions_module(),
                                 complex_module(), products_module(), mixed_module()}) {
      if (module.constant_space != nullptr) constant_spaces.push_back(module.constant_space);
      ops.insert(ops.end(), module.ops.begin(), module.ops.end());
      variants.insert(variants.end(), module.variants.begin(), module.variants.end());
      member_variants.insert(member_variants.end(), module.member_variants.begin(), module.member_variants.end());
    }
  }

  std::vector<const void*> constant_spaces;
  std::vector<KernelOp> ops;
  /// In both lists, the first that can run some work is the leanest. The last variant has all families that
  /// do not run apart.
  std::vector<Variant> variants;
  std::vector<MemberVariant> member_variants;
};

}  // namespace sheaf::cuda
