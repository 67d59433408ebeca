"""Sentences, trees and links as HTML and SVG, for the report and for Jupyter."""
