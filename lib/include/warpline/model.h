#pragma once

namespace warpline {

/// A model is a family of matrices that a fit may choose from. Each holds all those before it.
enum class Model { translation, rigid, similarity, affine, homography };

}  // namespace warpline
