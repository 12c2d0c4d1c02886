"""The FI flag against the TED raters' labels."""

from benchmarks.validation.data import precision_recall_f1, score, show


def run(data):
    rated = data.rated("ted_fluency_adequacy")
    inadequate = rated["adequacy_label"] == "0"
    fi = inadequate & (rated["fluency_label"] == "1")
    pairs = sorted(set(rated["lp"]))
    flags = {"BLEU+BVSS": score(data.profile("ted"), rated["mt"], rated["ref_raw"])["fi"]}
    if data.encoder:
        profile = data.profile("ted+encoder")
        flags["encoder"] = score(profile, rated["mt"], rated["ref_raw"])["fi"]
        flags["encoder, no references"] = score(profile, rated["mt"], sources=rated["src"])["fi"]

    def rates(flagged):
        return [100 * flagged[rated["lp"] == pair].mean() for pair in pairs]

    def order(flagged):
        return " < ".join(pair[:2] for _, pair in sorted(zip(rates(flagged), pairs, strict=True)))

    rows = [["the raters", int(fi.sum()), None, None, None, None, *rates(fi), order(fi)]]
    for name, flagged in flags.items():
        agreement = [
            x for truth in (inadequate, fi) for x in precision_recall_f1(flagged, truth)[:2]
        ]
        rows.append([name, int(flagged.sum()), *agreement, *rates(flagged), order(flagged)])
    headers = ["FI by", "flagged", "P inadequate", "R inadequate", "P FI", "R FI"]
    title = f"The FI flag on TED, where raters call {100 * inadequate.mean():.1f}% inadequate"
    show(title, [*headers, *(f"{pair} FI %" for pair in pairs), "order"], rows, 1)
