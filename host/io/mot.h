#pragma once

// MOTChallenge's text files: a line for each box, as frame,id,left,top,width,height,confidence,...

#include "gaussid/dataset.h"

namespace gaussid {

/// Whether the file starts with lines of six or more numbers, and names no path column.
bool is_mot_file(const std::string& file);

/// The boxes in the order of their lines, in the frames that lie beside the file or its folder.
Dataset open_mot_file(const std::string& file);

/// A sequence's gt/gt.txt, or else its det/det.txt.
std::optional<std::string> mot_file_of(const std::string& sequence);

/// Track 1 of one sequence is not track 1 of another: with several, identities get the name of theirs in front.
void label_sequences_apart(std::span<Dataset* const> sequences);

inline constexpr std::string_view kMotLayout = "MOT boxes";

}  // namespace gaussid
